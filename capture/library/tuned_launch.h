#pragma once

#include "capture/library/sites.h"

namespace lwstune::internal::inline capture {

// Enqueues the launch with the local size that was tuned for it, if there is one, and if lwstune
// finds that it cannot change the output.
cl_int send_tuned(const Enqueue& launch, const KnownSite& site);

}  // namespace lwstune::internal::inline capture
