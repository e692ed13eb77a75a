#pragma once

#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// Buffers depend on the `sizes` alone. Scalars and local memory may use any of `names`.
KernelArg parse_kernel_arg(const Json& item, const Params& sizes,
                           const std::vector<std::string>& names, const std::string& folder);

}  // namespace lwstune::internal
