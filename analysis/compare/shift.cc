#include "analysis/compare/shift.h"

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/compare/distributions.h"
#include "base/statistics.h"

namespace lwstune::internal::inline analysis {
namespace {

// Equal samples come from a coarse clock, not from a perfect machine.
constexpr double kLeastVariance = 1e-8;
// A sample this many standard deviations from the others was disturbed.
constexpr double kOutlierDeviations = 4.5;
// The chance below which a small variance is not put down to luck.
constexpr double kOutlierProbability = 1e-4;
constexpr size_t kLeastForSharing = 5;

// From each end: one disturbed process in five does no harm.
ptrdiff_t most_cut(const std::vector<double>& values) { return std::ssize(values) / 5; }

Shift mean_of(const std::vector<double>& values, ptrdiff_t cut) {
  if (values.size() < 2) return {values.front()};
  const Estimate estimate = trimmed_mean(values, cut);
  const auto count = static_cast<double>(values.size());
  return {estimate.value, std::max(estimate.error * estimate.error, kLeastVariance),
          count - 2 * static_cast<double>(cut) - 1, count};
}

// Of one sample, whatever the outliers.
double robust_variance(const std::vector<double>& values) {
  const Shift trimmed = mean_of(values, most_cut(values));
  return trimmed.variance * trimmed.samples;
}

// Trimming costs precision, so no more is cut than there are outliers.
Shift robust_mean(const std::vector<double>& values, double sample_variance) {
  const double centre = mean_of(values, most_cut(values)).value;
  const double limit = kOutlierDeviations * std::sqrt(sample_variance);
  const ptrdiff_t outliers =
      std::max(std::ranges::count_if(values, [&](double one) { return one > centre + limit; }),
               std::ranges::count_if(values, [&](double one) { return one < centre - limit; }));
  return mean_of(values, std::min(outliers, most_cut(values)));
}

// What to add so that a counter of 0 has a logarithm.
double offset_for(const Benchmark& base, const Benchmark& fresh) {
  constexpr double kShareOfLargest = 0.01;
  std::vector<double> values{base.typical_ns(), fresh.typical_ns()};
  for (const Benchmark* side : {&base, &fresh})
    values.insert(values.end(), side->samples_ns.begin(), side->samples_ns.end());
  const auto [least, most] = std::ranges::minmax(values);
  if (least > 0) return 0;
  return std::isnormal(kShareOfLargest * most) ? kShareOfLargest * most : 1;
}

std::vector<double> logs_of(const Benchmark& benchmark, double offset) {
  std::vector<double> logs = benchmark.samples_ns;
  for (double& value : logs) value = std::log(value + offset);
  return logs;
}

Shift level_of(const Aggregates& known, double offset) {
  const double mean = known.mean_ns + offset;
  if (!known.stddev_ns || known.repetitions < 2) return {std::log(mean)};
  const auto count = static_cast<double>(known.repetitions);
  const double relative = std::min(*known.stddev_ns / mean, 1e3);
  return {std::log(mean), std::max(relative * relative / count, kLeastVariance), count - 1, count};
}

}  // namespace

Shift shift_between(const Benchmark& base, const Benchmark& fresh) {
  const double offset = offset_for(base, fresh);
  const std::vector<double> before = logs_of(base, offset);
  const std::vector<double> after = logs_of(fresh, offset);
  const auto level = [&](const Benchmark& side, const auto& own, const auto& other) {
    if (side.aggregates) return level_of(*side.aggregates, offset);
    return robust_mean(
        own, (robust_variance(own) + robust_variance(other.size() < 2 ? own : other)) / 2);
  };
  const Shift from = level(base, before, after);
  const Shift to = level(fresh, after, before);
  if (from.freedom == 0 || to.freedom == 0) return {to.value - from.value};
  const double variance = from.variance + to.variance;
  // Satterthwaite's degrees of freedom.
  return {
      to.value - from.value, variance,
      variance * variance /
          (from.variance * from.variance / from.freedom + to.variance * to.variance / to.freedom),
      2 / (1 / from.samples + 1 / to.samples), variance <= 2 * kLeastVariance};
}

Shift paired_shift(const Benchmark& base, const Benchmark& fresh) {
  if (base.aggregates || fresh.aggregates || base.samples_ns.size() != fresh.samples_ns.size())
    return shift_between(base, fresh);
  const double offset = offset_for(base, fresh);
  std::vector<double> gaps = logs_of(fresh, offset);
  std::ranges::transform(gaps, logs_of(base, offset), gaps.begin(), std::minus());
  return robust_mean(gaps, robust_variance(gaps));
}

double usual_variance(const std::vector<Shift>& shifts) {
  std::vector<double> variances;
  variances.reserve(shifts.size());
  for (const Shift& shift : shifts) variances.push_back(shift.variance);
  return variances.empty() ? 0 : median(variances);
}

void share_variances(std::vector<Shift>& shifts) {
  if (shifts.size() < kLeastForSharing) return;
  const auto count = static_cast<double>(shifts.size());
  // Of one sample, since some benchmarks may have more than others.
  std::vector<double> logs;
  double expected = 0;
  double freedom = 0;
  for (const Shift& shift : shifts) {
    const double half = shift.freedom / 2;
    logs.push_back(std::log(shift.variance * shift.samples) - boost::math::digamma(half) +
                   std::log(half));
    expected += boost::math::trigamma(half) / count;
    freedom += shift.freedom;
  }
  const Estimate centre = trimmed_mean(logs, 0);
  // The scatter of the true variances. Some is always allowed for.
  const double excess =
      std::max(centre.error * centre.error * count - expected, 0.5 / count + 8 / freedom);
  const double prior_freedom = 2 / excess + std::min(1.0, 1 / std::sqrt(excess));
  const double prior = std::exp(centre.value + boost::math::digamma(prior_freedom / 2) -
                                std::log(prior_freedom / 2));
  for (Shift& shift : shifts) {
    const double usual = prior / shift.samples;
    // One that is steadier than luck can explain is of another kind, and stands by itself.
    if (shift.variance < usual / 2 &&
        shift.variance < variance_quantile(shift.freedom, kOutlierProbability) * usual)
      continue;
    shift.variance =
        (shift.variance * shift.freedom + usual * prior_freedom) / (shift.freedom + prior_freedom);
    shift.freedom += prior_freedom;
  }
}

}  // namespace lwstune::internal::inline analysis
