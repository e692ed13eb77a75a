#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

CpuSpace permute_cpu_space(const Permutation& permutation);
std::string permute_cpu_source();

}  // namespace lwstune::internal
