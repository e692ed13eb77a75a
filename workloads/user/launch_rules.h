// What a case says of one launch of a user's kernel: the value of each expression.
#pragma once

#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// The sizes, the parameters and the local size, by name.
Params values_of(const KernelDescription& description, const LaunchConfig& config);
// With the first value of each parameter, whatever the constraints say.
Params first_values(const KernelDescription& description);

bool uses_local_size(const Expression& expression);
// Whether any expression uses it. The driver's own choice is then no candidate, since it cannot be
// known beforehand.
bool needs_local_size(const KernelDescription& description);

// Both are empty if a size is not positive.
std::vector<size_t> sizes_of(const std::vector<Expression>& expressions, const Params& values);
std::optional<LocalSize> fixed_local_size(const KernelProgram& program, const Params& values);

// Fails for a value that does not fit the argument's type.
std::vector<std::byte> scalar_bytes(const KernelArg& arg, const Params& values);

// Whether the case allows it, leaving the device aside.
bool is_candidate(const KernelDescription& description, const LaunchConfig& config);

}  // namespace lwstune::internal
