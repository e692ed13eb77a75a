// Finds where a noisy series changes its level. Values are logarithms of times.
#pragma once

#include <cstddef>
#include <vector>

namespace lwstune::internal {

struct LevelChange {
  size_t at;  // the first value on the new level
  double before;
  double after;
};

// `noise` is one value's standard deviation. A level needs two values, and differs from the last by
// `least` or more. Takes linear time.
std::vector<LevelChange> find_level_changes(std::vector<double> values, double noise, double least);

}  // namespace lwstune::internal
