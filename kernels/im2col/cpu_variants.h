#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

CpuSpace im2col_cpu_space(const Im2ColGeometry& g);
std::string im2col_cpu_source();

}  // namespace lwstune::internal
