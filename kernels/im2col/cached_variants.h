#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

// Adds those of cached_simd.h that apply. One that suits the case becomes the default.
void add_cached_window_variants(CpuSpace& space, const Im2ColGeometry& g);

}  // namespace lwstune::internal
