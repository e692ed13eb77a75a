// Finds where a noisy series changes its level. Values are logarithms of times.
#pragma once

#include <cstddef>
#include <vector>

namespace lwstune::internal::inline analysis {

constexpr size_t kShortestLevel = 2;
constexpr size_t kFewestForAChange = 2 * kShortestLevel;

struct LevelChange {
  size_t last;   // the last value on the old level
  size_t first;  // the first on the new one
  double before;
  double after;

  // Otherwise it is a creep.
  bool is_step() const { return first == last + 1; }
};

// In order. `noise` is one value's standard deviation, and changes under `least` are left out.
// Takes linear time.
std::vector<LevelChange> find_level_changes(std::vector<double> values, double noise, double least);

}  // namespace lwstune::internal::inline analysis
