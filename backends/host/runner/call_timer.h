// Times calls that may be shorter than a reading of the clock. Each of these makes as many as it
// takes to fill `seconds`, after some that bring the code and the data into the caches.
#pragma once

#include "backends/backend.h"

namespace lwstune::internal::inline backends {

Trial time_calls(const Launch& launch, double seconds);

// Each call finds the buffers as they are given. Small ones are copied many times over, so that
// calls can still follow each other with nothing between.
Trial time_calls_on_copies(const Launch& launch, std::span<const RestoredBuffer> restored,
                           double seconds);

// Just one, with the caches as they are.
Trial time_one_call(const Launch& launch);

}  // namespace lwstune::internal::inline backends
