#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

// Adds `lookup` for NCHW planes so small that a vector's worth of windows lies within two loads.
void add_window_lookup(CpuSpace& space, const Im2ColGeometry& g);

}  // namespace lwstune::internal
