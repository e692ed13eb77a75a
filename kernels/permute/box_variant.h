#pragma once

#include "kernels/opencl/plan.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

std::optional<ClVariant> box_variant(const Permutation& permutation, const DeviceLimits& limits);
std::string_view box_source();

}  // namespace lwstune::internal
