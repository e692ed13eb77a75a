#pragma once

#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline spec {

// Warnings of what is legal but likely a mistake, such as a parameter that can change nothing.
// Fails where the source overrides what the suite defines.
std::vector<std::string> lint_variant(const KernelVariant& variant);

}  // namespace lwstune::internal::inline spec
