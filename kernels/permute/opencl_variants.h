#pragma once

#include "kernels/opencl/plan.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

ClSpace permute_cl_space(const Permutation& permutation, const DeviceLimits& limits);
std::string permute_cl_source();

}  // namespace lwstune::internal
