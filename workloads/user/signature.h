// Holds a stage's arguments against its kernel's.
#pragma once

#include "workloads/user/arg_declaration.h"
#include "workloads/user/description/kernel_variant.h"

namespace lwstune::internal {

// Refuses a stage whose arguments do not fit its kernel, as far as their layouts are known. Returns
// a warning for each mismatch that may be meant.
std::vector<std::string> check_signature(const std::vector<ArgDeclaration>& declared,
                                         const KernelVariant& variant, size_t stage);

}  // namespace lwstune::internal
