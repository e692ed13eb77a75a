// Holds the elements that a suite gives against those that its kernel declares.
#pragma once

#include "spec/kernel/kernel_arg.h"
#include "workloads/kernel/arg_declaration.h"

namespace lwstune::internal::inline workloads {

// Fails, with the mend, where the kernel would read other numbers than were meant. Returns a
// warning for a mismatch that may be meant.
std::optional<Diagnostic> match_elements(const ArgDeclaration& declared, const KernelArg& arg);

// The members by which an output is compared: without what the kernel declares as padding, and with
// the kernel's types where the suite gives a struct no `fields`.
ElementLayout members_to_compare(const ElementLayout& declared, const KernelArg& arg);

}  // namespace lwstune::internal::inline workloads
