#pragma once

#include "kernels/im2col/geometry.h"
#include "kernels/opencl/plan.h"

namespace lwstune::internal {

ClSpace im2col_cl_space(const Im2ColGeometry& g, const ClLimits& limits);
std::string im2col_cl_source();

// Whether it is a tile that would write this case in pieces that are both short and unaligned.
bool has_short_ragged_segments(const Im2ColGeometry& g, const LaunchConfig& config);

}  // namespace lwstune::internal
