#include "spec/kernel/baseline.h"

#include "spec/kernel/kernel_space.h"

namespace lwstune::internal::inline spec {

LaunchConfig baseline_of(const KernelVariant& variant, const DeviceLimits& device,
                         const std::function<KernelLimits(const LaunchConfig&)>& limits_of) {
  KernelSpace::Options options{
      .device = {static_cast<size_t>(device.max_group_size), device.max_item_sizes}};
  const KernelStage& first = variant.stages.front();
  if (first.local.empty() && !first.leaves_local_to_driver) {
    const KernelLimits built = limits_of(KernelSpace(variant, {.ignores_launch = true}).first());
    options.largest_free_group = built.max_group_size;
    if (built.required)
      options.required_size = [&](const LaunchConfig& one) { return limits_of(one).required; };
  }
  return KernelSpace(variant, options).first();
}

}  // namespace lwstune::internal::inline spec
