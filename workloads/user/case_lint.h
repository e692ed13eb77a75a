#pragma once

#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// Warnings of what is legal in a case but probably not meant, such as a parameter that cannot
// change the kernel. It reads the source's text, and compiles nothing.
std::vector<std::string> lint_case(const KernelDescription& description);

}  // namespace lwstune::internal
