#pragma once

#include "kernels/im2col/geometry.h"
#include "kernels/opencl/plan.h"

namespace lwstune::internal {

ClSpace im2col_cl_space(const Im2ColGeometry& g, const ClLimits& limits);
std::string im2col_cl_source();

}  // namespace lwstune::internal
