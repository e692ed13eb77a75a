// A described variant's baseline at any sizes, as the tuner would choose it there.
#pragma once

#include <functional>

#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline spec {

// `limits_of` builds a setting, and asks the driver about its first kernel. Fails, and says why, if
// the variant allows no launch.
LaunchConfig baseline_of(const KernelVariant& variant, const DeviceLimits& device,
                         const std::function<KernelLimits(const LaunchConfig&)>& limits_of);

}  // namespace lwstune::internal::inline spec
