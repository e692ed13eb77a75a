// The local size of a launch that no entry answers for.
#pragma once

#include "spec/kernel/kernel_variant.h"
#include "spec/source/fingerprint.h"

namespace lwstune::internal::inline spec {

// A kernel that an application has built, and the launch that it asks for.
struct AskedLaunch {
  const TunedCode& code;
  std::vector<size_t> global;
  bool may_pad = false;
  KernelLimits limits{};
};

// Whether the suite lets the driver choose that stage's.
bool allows_any_local_size(const KernelVariant& variant, size_t stage);

// Those that the variant's rules allow for that build and global size, the most usual first. Fails
// with kIllegalLaunch if there is none, or if it matters which and that cannot be told.
std::vector<LocalSize> local_sizes_by_rule(const KernelVariant& variant, size_t stage,
                                           const AskedLaunch& asked);

}  // namespace lwstune::internal::inline spec
