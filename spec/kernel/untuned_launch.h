// The local size of a launch that no entry answers for.
#pragma once

#include "spec/kernel/kernel_variant.h"
#include "spec/source/fingerprint.h"

namespace lwstune::internal::inline spec {

// A kernel that an application has built, and the launch that it asks for.
struct AskedLaunch {
  const BuiltProgram& program;
  std::map<std::string, std::string> macros;  // that it was built with
  std::vector<size_t> global;
  bool may_pad = false;
  KernelLimits limits{};
};

// Whether the suite lets the driver choose that stage's.
bool allows_any_local_size(const KernelVariant& variant, size_t stage);

// What the variant's rules give for that build and global size. Fails with kIllegalLaunch unless
// they settle it.
LocalSize local_size_by_rule(const KernelVariant& variant, size_t stage, const AskedLaunch& asked);

}  // namespace lwstune::internal::inline spec
