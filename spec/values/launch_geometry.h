// The sizes of a launch, and the limits that they must keep to.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "lwstune/kernel_launch.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal::inline spec {

// What decides which launches are legal and which is the default. A plain value, so that planning
// needs no device.
struct DeviceLimits {
  bool gpu = true;
  int64_t compute_units = 1;
  int64_t max_group_size = 256;
  LocalSize max_item_sizes{256, 256, 256};
  int64_t local_bytes = 32768;
  bool has_int64 = true;
};

struct NdRange {
  uint32_t dimensions = 1;
  LocalSize global{1, 1, 1};
  std::optional<LocalSize> local{};
};

// With `pad`, the global size is rounded up to a multiple of the local size.
NdRange make_range(std::span<const size_t> global, const std::optional<LocalSize>& local, bool pad);

NdRange range_in(const lwstune_stage& stage);

// What a built kernel allows, which can be less than its device does.
struct KernelLimits {
  size_t max_group_size = 0;
  LocalSize max_item_sizes{};
  std::optional<LocalSize> required{};  // reqd_work_group_size
};

// Why OpenCL 1.2 would refuse the range, or an empty string.
std::string range_objection(const NdRange& range, const KernelLimits& limits);

// Fails with kIllegalLaunch and that reason.
void require_legal(const NdRange& range, const KernelLimits& limits);

}  // namespace lwstune::internal::inline spec
