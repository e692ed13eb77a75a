#pragma once

#include "workloads/cl_runner.h"
#include "workloads/user/description/kernel_variant.h"

namespace lwstune::internal {

// Refuses a stage whose arguments do not fit its kernel. Returns a name for each, such as
// "argument 1 (y)".
std::vector<std::string> check_signature(cl_kernel kernel, const KernelVariant& variant,
                                         size_t stage);

// The same for structs, and for types that have another name. Drivers report only that name, so
// this takes a build of its own. Returns a warning for each mismatch that may be meant, and for
// each type left unchecked.
std::vector<std::string> check_typedefs(ClRunner& runner, const KernelSource& source,
                                        const KernelVariant& variant, size_t stage);

}  // namespace lwstune::internal
