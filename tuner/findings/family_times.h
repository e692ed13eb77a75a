// Each build's speed at each size of a family, from their searches.
#pragma once

#include "tuner/findings/best_builds.h"

namespace lwstune::internal::inline tuner {

struct SearchedSize {
  Params sizes;
  double weight;
  const SearchProgress* search;
};

// A size may not have had the time to see every build. One that the `family`'s rules allow there
// then counts as it did at the nearest size that has seen it, but never as the best.
std::vector<SizeTimes> estimated_times(const Json& family, std::span<const SearchedSize> searched);

}  // namespace lwstune::internal::inline tuner
