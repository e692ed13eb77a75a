#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

namespace lwstune::internal::inline base {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

Estimate trimmed_mean(std::vector<double> values) {
  const ptrdiff_t cut = (std::ssize(values) + 2) / 5;
  return trimmed_mean(std::move(values), cut);
}

Estimate trimmed_mean(std::vector<double> values, ptrdiff_t cut) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const double kept = count - 2 * static_cast<double>(cut);
  const double mean = std::accumulate(values.begin() + cut, values.end() - cut, 0.0) / kept;
  if (kept < 2) return {mean, std::numeric_limits<double>::infinity()};
  // Yuen's standard error, from the winsorised values.
  const double least = values[cut];
  const double most = values[values.size() - 1 - cut];
  for (double& value : values) value = std::clamp(value, least, most);
  const double centre = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return {mean, std::sqrt(squares / (kept * (kept - 1)))};
}

double noise_of(const std::vector<double>& series) {
  constexpr double kMedianOfAbsoluteNormal = 0.6745;
  std::vector<double> steps;
  for (size_t i = 1; i < series.size(); ++i) steps.push_back(std::abs(series[i] - series[i - 1]));
  return steps.empty() ? 0 : median(steps) / kMedianOfAbsoluteNormal / std::numbers::sqrt2;
}

}  // namespace lwstune::internal::inline base
