// Least-squares fits to a stretch of a series. A stretch is from `begin` up to `end`, without it.
#pragma once

#include "analysis/history/levels.h"

namespace lwstune::internal::inline analysis {

// A level, a straight line, and another level.
struct RampFit {
  LevelChange change;
  double gain;  // how much less its squared error is than that of one level
};

class SeriesFits {
 public:
  explicit SeriesFits(const std::vector<double>& values);

  double mean(size_t begin, size_t end) const;
  // The squared error of one level, less a term that every partition has.
  double level_cost(size_t begin, size_t end) const;

  // The line runs from `last` to `first`.
  RampFit ramp(size_t begin, size_t end, size_t last, size_t first) const;
  RampFit best_ramp(size_t begin, size_t end) const;

 private:
  double origin_;
  // Running sums of the values less the origin, and of those times their index.
  std::vector<double> sums_;
  std::vector<double> moments_;
};

}  // namespace lwstune::internal::inline analysis
