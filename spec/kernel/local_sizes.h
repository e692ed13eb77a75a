#pragma once

#include <vector>

#include "spec/values/launch_geometry.h"

namespace lwstune::internal::inline spec {

// The local sizes worth trying. Each divides the global size unless that may be padded.
std::vector<LocalSize> local_sizes_for(std::span<const size_t> global, bool may_pad,
                                       const KernelLimits& limits);

// The same test for a later stage's size, which is made of powers of two.
bool is_worth_trying(const LocalSize& size, std::span<const size_t> global);

}  // namespace lwstune::internal::inline spec
