#pragma once

#include "spec/kernel/kernel_description.h"

namespace lwstune::internal::inline spec {

// For each of `args` that has a buffer, its counterpart among `firsts`, or null.
std::vector<const KernelArg*> counterparts(const std::vector<KernelArg>& args,
                                           const std::vector<KernelArg>& firsts);

// Lists the case's buffers, and gives each argument its place among them. Variants must work on the
// same data, so their buffers and images are paired with the first variant's: by name, or else in
// order among those of one role. Fails unless all variants have the same outputs.
void share_buffers(KernelDescription& description);

}  // namespace lwstune::internal::inline spec
