// The CPU kernel for transpositions. Each call picks the code for the best instruction set.
#pragma once

#include "kernels/permute/blocking.h"

namespace lwstune::internal {

int64_t vector_bytes();

// Writes the panels [begin, end). With `stream`, whole lines go past the caches.
using BlockedKernel = void (*)(const Blocking&, bool stream, const uint8_t* in, uint8_t* out,
                               int64_t begin, int64_t end);
BlockedKernel blocked_kernel(const Blocking& blocking);

}  // namespace lwstune::internal
