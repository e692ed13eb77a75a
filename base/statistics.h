// Averages, most of which a few spikes do not move. None takes an empty list.
#pragma once

#include <cstddef>
#include <vector>

namespace lwstune::internal::inline base {

double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

struct Estimate {
  double value;
  double error;  // the standard error; infinite for a single sample
};

// The mean without the `cut` lowest and the `cut` highest.
Estimate trimmed_mean(std::vector<double> values, ptrdiff_t cut);
// Without the lowest and highest fifth.
Estimate trimmed_mean(std::vector<double> values);

// The standard deviation of the noise in a series, from its successive differences, so that a slow
// drift does not count.
double noise_of(const std::vector<double>& series);

}  // namespace lwstune::internal::inline base
