#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

CpuSpace permute_cpu_space(const Permutation& permutation);
// Adds them if the permutation is a transposition. They lack the knobs of with_scheduling().
void add_blocked_variants(CpuSpace& space, const Permutation& permutation);
std::string permute_cpu_source();

}  // namespace lwstune::internal
