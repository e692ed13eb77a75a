// A candidate as numbers that a model can learn from.
#pragma once

#include <vector>

#include "spec/kernel/space.h"

namespace lwstune::internal::inline tuner {

using Features = std::vector<float>;

// First the logarithm of each of the point's values, since sizes act as factors. Then that of the
// work-group's size. Then whether each of those is a power of two, which hardware cares about.
Features features_of(const Point& point);

// How many of them are logarithms.
inline size_t magnitudes_in(const Features& features) { return features.size() / 2; }

}  // namespace lwstune::internal::inline tuner
