#pragma once

#include "kernels/opencl/api.h"
#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// Refuses a list of arguments that does not fit the kernel. Returns a name for each, such as
// "argument 1 (y)".
std::vector<std::string> check_signature(cl_kernel kernel, const std::string& kernel_name,
                                         const std::vector<KernelArg>& args);

}  // namespace lwstune::internal
