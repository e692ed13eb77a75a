// Which few builds serve a family's sizes best.
#pragma once

#include <span>

#include "runtime/database/search.h"

namespace lwstune::internal::inline tuner {

struct SizeTimes {
  std::map<LaunchConfig, double> times;  // in any unit; what it lacks cannot serve this size
  double weight = 1;
  bool is_tuned = true;  // then it must be served before any that is not
};

// Each build's best.
SizeTimes by_build(const SizeTimes& size);
SizeTimes build_times_in(const SearchProgress& search, double weight);

struct Subset {
  std::vector<LaunchConfig> chosen;  // the most useful first
  // Of each size's best speed, as a weighted geometric mean. 0 if they leave a size unserved.
  double share = 0;
};

// At most `count`, and none that gains less than the share `least_gain`.
Subset best_subset(std::span<const SizeTimes> sizes, size_t count, double least_gain = 1e-9);

// What these numbers of builds reach is shown.
constexpr std::array<size_t, 4> kShownBuildCounts{1, 2, 4, 8};

}  // namespace lwstune::internal::inline tuner
