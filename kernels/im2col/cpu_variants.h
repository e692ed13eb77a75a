#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/im2col/geometry.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

// `permutation` is the same case, if it only reorders its input.
CpuSpace im2col_cpu_space(const Im2ColGeometry& g, const std::optional<Permutation>& permutation);
std::string im2col_cpu_source();

}  // namespace lwstune::internal
