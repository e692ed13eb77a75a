#include "spec/values/launch_geometry.h"

#include <algorithm>

#include "base/error.h"

namespace lwstune::internal::inline spec {

NdRange make_range(std::span<const size_t> global, const std::optional<LocalSize>& local,
                   bool pad) {
  if (global.empty() || global.size() > 3 || std::ranges::min(global) == 0) {
    reject("the global size must be 1 to 3 positive numbers");
  }
  NdRange range{.dimensions = static_cast<uint32_t>(global.size()), .local = local};
  for (size_t i = 0; i < global.size(); ++i) {
    const size_t step = pad && local ? std::max<size_t>(1, (*local)[i]) : 1;
    range.global[i] = (global[i] + step - 1) / step * step;
  }
  return range;
}

NdRange range_in(const lwstune_stage& stage) {
  return {stage.dimensions, std::to_array(stage.global),
          stage.local[0] != 0 ? std::optional(std::to_array(stage.local)) : std::nullopt};
}

std::string range_objection(const NdRange& range, const KernelLimits& limits) {
  if (limits.required && range.local != limits.required) {
    const auto [x, y, z] = *limits.required;
    return fmt::format("the kernel requires a local size of {}x{}x{}", x, y, z);
  }
  if (!range.local) return "";
  size_t items = 1;
  for (size_t i = 0; i < 3; ++i) {
    const size_t size = (*range.local)[i];
    if (size < 1 || size > limits.max_item_sizes[i]) {
      return fmt::format("local size {} must be from 1 to {}", i, limits.max_item_sizes[i]);
    }
    if (range.global[i] % size != 0) {
      return fmt::format("a local size of {} does not divide the global size {}", size,
                         range.global[i]);
    }
    items *= size;
  }
  if (items > limits.max_group_size && !limits.required) {
    return fmt::format("the kernel allows at most {} work items in a group", limits.max_group_size);
  }
  return "";
}

void require_legal(const NdRange& range, const KernelLimits& limits) {
  const std::string objection = range_objection(range, limits);
  if (!objection.empty()) throw Error(StatusCode::kIllegalLaunch, objection);
}

}  // namespace lwstune::internal::inline spec
