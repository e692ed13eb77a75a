#include "spec/kernel/local_sizes.h"

#include <algorithm>
#include <bit>

namespace lwstune::internal::inline spec {
namespace {

// Groups larger than any GPU takes gain nothing on a CPU either.
constexpr size_t kLargestGroup = 1024;
// Smaller groups leave most lanes of any device idle.
constexpr size_t kSmallestGroup = 8;

std::vector<size_t> sizes_along(size_t global, bool may_pad, size_t most) {
  std::vector<size_t> sizes;
  for (size_t size = 1; size <= most; ++size) {
    const bool round = std::has_single_bit(size) || size == 96 || size == 192;
    if (global % size == 0 || (may_pad && round && size < 2 * global)) sizes.push_back(size);
  }
  return sizes;
}

}  // namespace

std::vector<LocalSize> local_sizes_for(std::span<const size_t> global, bool may_pad,
                                       const KernelLimits& limits) {
  const size_t largest = std::min(limits.max_group_size, kLargestGroup);
  const auto items = [](const LocalSize& size) { return size[0] * size[1] * size[2]; };
  std::vector<LocalSize> sizes{{1, 1, 1}};
  size_t most = 1;
  for (size_t axis = 0; axis < global.size(); ++axis) {
    const std::vector<size_t> along =
        sizes_along(global[axis], may_pad, std::min(largest, limits.max_item_sizes[axis]));
    std::vector<LocalSize> extended;
    for (LocalSize size : sizes) {
      for (const size_t value : along) {
        size[axis] = value;
        if (items(size) > largest) break;
        extended.push_back(size);
        most = std::max(most, items(size));
      }
    }
    sizes = std::move(extended);
  }
  // With few groups in all, small ones are the way to fill a device.
  const size_t least = std::min(kSmallestGroup, most / 32);
  std::erase_if(sizes, [&](const LocalSize& size) { return items(size) < least; });
  return sizes;
}

bool is_worth_trying(const LocalSize& size, std::span<const size_t> global) {
  size_t items = 1;
  size_t most = 1;
  for (size_t axis = 0; axis < global.size(); ++axis) {
    if (size[axis] == 0 || size[axis] >= 2 * global[axis]) return false;
    items *= size[axis];
    most *= std::min(global[axis], kLargestGroup);
  }
  return items <= kLargestGroup && items >= std::min(kSmallestGroup, most / 32);
}

}  // namespace lwstune::internal::inline spec
