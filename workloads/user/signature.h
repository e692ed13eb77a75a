#pragma once

#include "workloads/cl_runner.h"
#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// Refuses a list of arguments that does not fit the kernel. Returns a name for each, such as
// "argument 1 (y)".
std::vector<std::string> check_signature(cl_kernel kernel, const std::string& kernel_name,
                                         const std::vector<KernelArg>& args);

// The same for types that have another name. Drivers report only that name, so this takes a build
// of its own. Returns a warning for each mismatch that may be meant, and for each type left
// unchecked.
std::vector<std::string> check_typedefs(ClRunner& runner, const KernelSource& source,
                                        const std::vector<KernelArg>& args);

}  // namespace lwstune::internal
