// Drift is the scatter of a suite's shifts that their samples do not explain. It is estimated from
// the benchmarks that have not changed, which a forward search (Atkinson and Riani, 2000) picks
// out.
#pragma once

#include <vector>

#include "analysis/compare/shift.h"

namespace lwstune::internal::inline analysis {

// Fewer benchmarks cannot tell drift from change.
inline constexpr size_t kLeastForDrift = 5;

struct Drift {
  double variance = 0;
  // The estimate is as good as `freedom` samples of the variance `typical`, which includes noise.
  double freedom = 0;
  double typical = 0;
  // Under 1 where the shifts scatter even less than their noise predicts: the ratio of the two.
  double calm = 1;
  // Past this, scatter is taken for change. Otherwise one that slows each benchmark by another
  // amount would hide itself.
  double most_variance = 0;
  // How far the suite has moved as a whole, if it clearly has.
  double common = 0;

  Drift scaled(double factor) const;
};

class SuiteDrift {
 public:
  SuiteDrift() = default;  // none
  // `risk` is that of each benchmark's interval.
  SuiteDrift(const std::vector<Shift>& shifts, double risk);

  // The mean shift, if all the benchmarks together leave no doubt of its sign. Otherwise 0.
  double clear_mean() const { return clear_mean_; }
  const Drift& of_all() const { return of_all_; }
  // The drift to judge one of them by. Its own change could pass for drift, and so hide itself.
  Drift beside(size_t index) const;

 private:
  void fit(const std::vector<Shift>& shifts);  // to those in places_
  Drift estimate(const std::vector<Shift>& unchanged) const;

  std::vector<size_t> places_;  // of the unchanged ones, in rising order
  std::vector<Shift> unchanged_;
  size_t left_out_ = 0;
  double most_variance_ = 0;
  Drift of_all_;
  double clear_mean_ = 0;
};

// The half-width of the interval round a shift that misses the truth with the chance `risk`.
double margin(const Shift& shift, const Drift& drift, double risk);

}  // namespace lwstune::internal::inline analysis
