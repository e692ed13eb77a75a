// The kernels that follow the tables of lookup.h.
#pragma once

#include "kernels/cpu/lookup.h"

namespace lwstune::internal {

// This processor's. The last one reaches the whole vector, and loads it in one part.
std::vector<Picker> pickers();

// For `bytes` that are whole periods, and at least a step.
using PeriodicKernel = void (*)(const PeriodicLookup&, const uint8_t* in, uint8_t* out,
                                int64_t bytes);
PeriodicKernel periodic_kernel(const Picker& picker, bool prefetch);

// For the last of the pickers. Writes the lines [begin, end), counted over all images.
using LineKernel = void (*)(const LineLookup&, const uint8_t* in, uint8_t* out, int64_t begin,
                            int64_t end);
LineKernel line_kernel();

// It reaches the whole vector, and loads it in parts of 16 bytes.
Picker sliding_picker();
using SlidingKernel = void (*)(const SlidingLookup&, const uint8_t* in, uint8_t* out, int64_t begin,
                               int64_t end);
SlidingKernel sliding_kernel(int64_t loads);

}  // namespace lwstune::internal
