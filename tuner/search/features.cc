#include "tuner/search/features.h"

#include <bit>
#include <cmath>

namespace lwstune::internal::inline tuner {

Features features_of(const Point& point) {
  const size_t count = point.size() + 1;
  Features features(2 * count);
  for (size_t i = 0; i < count; ++i) {
    int64_t value = i < point.size() ? point[i] : group_size_of(point);
    if (value == kNoValue) value = 0;
    const auto size = static_cast<float>(value);
    // 0 lies one doubling below 1.
    features[i] = value == 0 ? 0 : std::copysign(1 + std::log2(std::abs(size)), size);
    features[count + i] = std::popcount(static_cast<uint64_t>(value)) <= 1 ? 1 : 0;
  }
  return features;
}

}  // namespace lwstune::internal::inline tuner
