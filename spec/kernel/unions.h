#pragma once

#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline spec {

// Whether a type that the source names, such as "Item" or "struct item", may be or hold a union, in
// any setting. Where that cannot be told, whether the source has a union at all.
bool may_contain_union(const KernelVariant& variant, const std::string& type);

}  // namespace lwstune::internal::inline spec
