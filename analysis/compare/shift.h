// How far a benchmark has moved between two runs, and what its samples say of the error in that.
// Everything is a natural logarithm, so a shift of 0.05 is about 5%.
#pragma once

#include <vector>

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

struct Shift {
  double value = 0;
  // The variance of `value`, and its degrees of freedom. 0 for both where a side has too few
  // samples.
  double variance = 0;
  double freedom = 0;
  double samples = 0;        // on a side; the harmonic mean, if they differ
  bool is_constant = false;  // on each side, all samples are equal
};

// Both must have been timed.
Shift shift_between(const Benchmark& base, const Benchmark& fresh);
// The same for samples that were taken in pairs, so that what disturbed both of a pair cancels.
Shift paired_shift(const Benchmark& base, const Benchmark& fresh);

// The median; 0 if there is none.
double usual_variance(const std::vector<Shift>& shifts);

// A variance from ten samples is itself noisy. Pulls each towards the suite's, as far as the
// suite's benchmarks are alike (Smyth's moderated t, 2004).
void share_variances(std::vector<Shift>& shifts);

}  // namespace lwstune::internal::inline analysis
