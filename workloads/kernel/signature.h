// Holds a stage's arguments against its kernel's.
#pragma once

#include "spec/kernel/kernel_variant.h"
#include "workloads/kernel/arg_declaration.h"

namespace lwstune::internal::inline workloads {

// Refuses a stage whose arguments do not fit its kernel, as far as their layouts are known. Returns
// a warning for each mismatch that may be meant.
std::vector<Diagnostic> check_signature(const std::vector<ArgDeclaration>& declared,
                                        const KernelVariant& variant, size_t stage);

}  // namespace lwstune::internal::inline workloads
