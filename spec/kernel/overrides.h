#pragma once

#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline spec {

// Fails where the source is certain to replace a parameter, a size or a macro without reading it.
// The launch would follow the suite's value, and the kernel the source's.
void refuse_overrides(const KernelVariant& variant);

}  // namespace lwstune::internal::inline spec
