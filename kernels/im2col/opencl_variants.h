#pragma once

#include "kernels/im2col/geometry.h"
#include "kernels/opencl/plan.h"

namespace lwstune::internal {

ClSpace im2col_cl_space(const Im2ColGeometry& g, const DeviceLimits& limits);
std::string im2col_cl_source();

// Whether it is a tile that wins only where it fits the case neatly, and does not fit this one.
bool is_ill_fitting_tile(const Im2ColGeometry& g, const LaunchConfig& config);

}  // namespace lwstune::internal
