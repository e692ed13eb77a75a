// How far each benchmark of a suite has moved between two runs, and how far that can be trusted.
// Everything is a natural logarithm, so a shift of 0.05 is about 5%.
#pragma once

#include <optional>
#include <vector>

#include "bench/results/results.h"

namespace lwstune::internal {

struct Shift {
  double value = 0;
  // What the repetitions show: the variance of `value`, and its degrees of freedom. 0 for both
  // where a side has too few.
  double variance = 0;
  double freedom = 0;
};

// Both must have been timed.
Shift shift_between(const Benchmark& base, const Benchmark& fresh);

// A variance from ten samples is itself noisy. Pulls each towards the suite's, as far as the
// suite's benchmarks are alike (Smyth's moderated t, 2004).
void share_variances(std::vector<Shift>& shifts);

// The scatter of the shifts that their repetitions do not explain.
struct Drift {
  double variance = 0;
  double freedom = 0;
  // Past this, scatter is taken for change. Otherwise one that slows each benchmark by another
  // amount would hide itself.
  double most_variance = 0;
};

// Benchmarks that have really changed do not count, nor does a shift that all have in common.
Drift estimate_drift(const std::vector<Shift>& shifts);

// The drift to judge one of them by. In a small suite its own change could pass for drift, and so
// hide itself.
Drift drift_beside(const std::vector<Shift>& shifts, size_t index, const Drift& of_all);

// The half-width of the interval round a shift that misses the truth with the chance `risk`.
double margin(const Shift& shift, const Drift& drift, double risk);

}  // namespace lwstune::internal
