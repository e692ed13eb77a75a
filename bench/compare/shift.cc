#include "bench/compare/shift.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"

namespace lwstune::internal {
namespace {

// A standard deviation between runs, relative to the time. More than this, and than this many times
// the usual error, is taken for change.
constexpr double kMostDriftShare = 0.06;
constexpr double kMostDriftInErrors = 4;
// The estimate of drift's variance starts here and grows by this factor.
constexpr double kLeastDriftVariance = 1e-7;
constexpr double kDriftVarianceStep = 1.07;
// That estimate leaves outliers out, which costs it degrees of freedom.
constexpr double kRobustEfficiency = 0.7;
// The chance below which a small variance is not put down to luck.
constexpr double kOutlierProbability = 1e-4;

// Equal samples come from a coarse clock, not from a perfect machine.
constexpr double kLeastVariance = 1e-8;
// Fewer cannot tell drift from change.
constexpr size_t kLeastForDrift = 5;

// One side's logarithm, as a shift from 0.
Shift level_of(const Benchmark& benchmark) {
  if (const std::optional<Aggregates>& known = benchmark.aggregates) {
    if (!known->stddev_ns || known->repetitions < 2) return {std::log(known->mean_ns)};
    const auto count = static_cast<double>(known->repetitions);
    const double relative = std::min(*known->stddev_ns / known->mean_ns, 1e3);
    return {std::log(known->mean_ns), relative * relative / count, count - 1};
  }
  std::vector<double> logs = benchmark.samples_ns;
  for (double& value : logs) value = std::log(value);
  if (logs.size() < 2) return {logs.front()};
  // About an eighth from each end, so that one disturbed process in five does no harm.
  const ptrdiff_t cut = (std::ssize(logs) + 3) / 8;
  const Estimate estimate = trimmed_mean(logs, cut);
  return {estimate.value, estimate.error * estimate.error,
          static_cast<double>(std::ssize(logs) - 2 * cut - 1)};
}

// Satterthwaite's degrees of freedom for the sum of two variances.
double joint_freedom(double a, double a_freedom, double b, double b_freedom) {
  return (a + b) * (a + b) / (a * a / a_freedom + (b > 0 ? b * b / b_freedom : 0));
}

double median_variance(const std::vector<Shift>& shifts) {
  std::vector<double> variances;
  variances.reserve(shifts.size());
  for (const Shift& shift : shifts) variances.push_back(shift.variance);
  return median(variances);
}

struct ShiftPair {
  double squared_gap;
  double variance;
};

std::vector<ShiftPair> pairs_of(const std::vector<Shift>& shifts) {
  // All pairs in a small suite. In a large one, each benchmark with a few that are far from it.
  constexpr size_t kMostPartners = 40;
  const size_t count = shifts.size();
  const size_t partners = std::min(count / 2, kMostPartners);
  std::vector<ShiftPair> pairs;
  for (size_t i = 0; i < count; ++i) {
    for (size_t k = 1; k <= partners; ++k) {
      const Shift& other = shifts[(i + k * (count / 2) / partners) % count];
      pairs.push_back(
          {std::pow(shifts[i].value - other.value, 2), shifts[i].variance + other.variance});
    }
  }
  return pairs;
}

// Whether, with this much drift, the pairs that lie within three standard deviations are a fair
// share of all and scatter no more than normal ones would.
bool explains(const std::vector<ShiftPair>& pairs, double drift) {
  constexpr double kNormalMeanSquareWithinThree = 0.9733;
  double squares = 0;
  double near = 0;
  for (const ShiftPair& pair : pairs) {
    const double square = pair.squared_gap / (pair.variance + 2 * drift);
    if (square >= 9) continue;
    squares += square;
    near += 1;
  }
  return 3 * near >= static_cast<double>(pairs.size()) &&
         squares <= kNormalMeanSquareWithinThree * near;
}

}  // namespace

Shift shift_between(const Benchmark& base, const Benchmark& fresh) {
  const Shift from = level_of(base);
  const Shift to = level_of(fresh);
  if (from.freedom == 0 || to.freedom == 0) return {to.value - from.value};
  const double a = std::max(from.variance, kLeastVariance);
  const double b = std::max(to.variance, kLeastVariance);
  return {to.value - from.value, a + b, joint_freedom(a, from.freedom, b, to.freedom)};
}

void share_variances(std::vector<Shift>& shifts) {
  if (shifts.size() < kLeastForDrift) return;
  const auto count = static_cast<double>(shifts.size());
  std::vector<double> logs;
  double expected = 0;
  double freedom = 0;
  for (const Shift& shift : shifts) {
    const double half = shift.freedom / 2;
    logs.push_back(std::log(shift.variance) - boost::math::digamma(half) + std::log(half));
    expected += boost::math::trigamma(half) / count;
    freedom += shift.freedom;
  }
  const Estimate centre = trimmed_mean(logs, 0);
  // The scatter of the true variances. Some is always allowed for.
  const double excess =
      std::max(centre.error * centre.error * count - expected, 2 / count + 4 / freedom);
  const double prior_freedom = 2 / excess + std::min(1.0, 1 / std::sqrt(excess));
  const double prior = std::exp(centre.value + boost::math::digamma(prior_freedom / 2) -
                                std::log(prior_freedom / 2));
  for (Shift& shift : shifts) {
    // One that is steadier than luck can explain is of another kind, and stands by itself.
    const double luck =
        quantile(boost::math::chi_squared(shift.freedom), kOutlierProbability) / shift.freedom;
    if (shift.variance < luck * prior) continue;
    shift.variance =
        (shift.variance * shift.freedom + prior * prior_freedom) / (shift.freedom + prior_freedom);
    shift.freedom += prior_freedom;
  }
}

Drift estimate_drift(const std::vector<Shift>& shifts) {
  if (shifts.size() < kLeastForDrift) return {};
  const double most = std::max(kMostDriftShare * kMostDriftShare,
                               kMostDriftInErrors * kMostDriftInErrors * median_variance(shifts));
  const std::vector<ShiftPair> pairs = pairs_of(shifts);
  // The least that will do, which leaves a second cluster out.
  double variance = 0;
  while (variance < most && !explains(pairs, variance))
    variance = std::max(kLeastDriftVariance, variance * kDriftVarianceStep);
  return {variance, kRobustEfficiency * static_cast<double>(shifts.size() - 1), most};
}

Drift drift_beside(const std::vector<Shift>& shifts, size_t index, const Drift& of_all) {
  constexpr size_t kSmallSuite = 32;
  if (shifts.size() <= kLeastForDrift || shifts.size() > kSmallSuite) return of_all;
  std::vector<Shift> others = shifts;
  others.erase(others.begin() + static_cast<ptrdiff_t>(index));
  Drift drift = estimate_drift(others);
  // So few may miss some of it by luck.
  const double own = std::min(shifts[index].variance, median_variance(others));
  drift.variance += 3 * (drift.variance + own) / static_cast<double>(others.size());
  return drift;
}

double margin(const Shift& shift, const Drift& drift, double risk) {
  const auto with = [&](double variance, double freedom) {
    const boost::math::students_t t(
        joint_freedom(shift.variance, shift.freedom, variance, freedom));
    return quantile(complement(t, risk / 2)) * std::sqrt(shift.variance + variance);
  };
  // However doubtful the estimate, the limit is certain.
  return std::min(with(drift.variance, drift.freedom), with(drift.most_variance, INFINITY));
}

}  // namespace lwstune::internal
