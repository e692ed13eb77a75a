#include "analysis/compare/drift.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/compare/distributions.h"
#include "base/statistics.h"

namespace lwstune::internal::inline analysis {
namespace {

// A standard deviation between runs, relative to the time. More than this, and than this many times
// the usual error, is taken for change.
constexpr double kMostDriftShare = 0.06;
constexpr double kMostDriftInErrors = 4;
// The search starts from this share of the suite.
constexpr double kLeastUnchangedShare = 0.4;
constexpr size_t kLeastUnchanged = 3;
// The chance that it leaves an unchanged benchmark out: for each, and for any of a large suite.
constexpr double kLeaveOutRisk = 0.002;
constexpr double kSuiteLeaveOutRisk = 0.25;
// Where most of a suite stands still, a shift of this many errors is apart, however few they are.
constexpr double kApartFromStill = 6;
// Leaving benchmarks out may flatter the estimate, so it keeps only this share of its freedom, as
// far as drift outweighs noise.
constexpr double kSelectedFreedomShare = 0.25;
// That a suite seems to have moved as a whole.
constexpr double kCommonShiftRisk = 0.02;
// That drift alone passes for a change of every benchmark.
constexpr double kClearMeanRisk = 0.002;
// Among more, one benchmark adds little to the estimate.
constexpr size_t kMostForLeavingOneOut = 400;

// How many may join or leave between two estimates. One at a time would take quadratic time.
size_t step_for(size_t benchmarks) { return 1 + benchmarks / kMostForLeavingOneOut; }

struct Scatter {
  double centre = 0;
  double variance = 0;
  double weight = 0;  // the inverse of the centre's variance
  double calm = 1;    // as in Drift
};

// The variance that, added to each shift's own, explains their scatter round 0 or round their mean
// (Paule and Mandel, 1982).
Scatter scatter_of(const std::vector<Shift>& shifts, bool round_mean, double most) {
  constexpr int kMostSteps = 50;
  constexpr double kTolerance = 1e-3;
  const double freedom = static_cast<double>(shifts.size()) - (round_mean ? 1 : 0);
  Scatter scatter;
  for (int step = 0; step < kMostSteps; ++step) {
    double sum = 0;
    scatter.weight = 0;
    for (const Shift& shift : shifts) {
      scatter.weight += 1 / (shift.variance + scatter.variance);
      sum += shift.value / (shift.variance + scatter.variance);
    }
    if (round_mean) scatter.centre = sum / scatter.weight;
    double squares = 0;
    double slope = 0;
    for (const Shift& shift : shifts) {
      const double total = shift.variance + scatter.variance;
      const double square = (shift.value - scatter.centre) * (shift.value - scatter.centre) / total;
      squares += square;
      slope += square / total;
    }
    scatter.calm = std::min(squares / freedom, 1.0);
    if (squares <= (1 + kTolerance) * freedom || scatter.variance == most) break;
    // Newton's method on the inverse, which is nearly a line.
    scatter.variance = std::min(most, scatter.variance + (squares / freedom - 1) * squares / slope);
  }
  return scatter;
}

// The centre of `count` shifts if a t-test tells it from 0, and otherwise 0.
double clear_centre(const Scatter& scatter, size_t count, double risk) {
  const double limit = critical_t(static_cast<double>(count - 1), risk);
  return std::abs(scatter.centre) * std::sqrt(scatter.weight) > limit ? scatter.centre : 0;
}

std::vector<Shift> chosen(const std::vector<Shift>& shifts, const std::vector<size_t>& places) {
  std::vector<Shift> some;
  some.reserve(places.size());
  for (const size_t place : places) some.push_back(shifts[place]);
  return some;
}

// The places of the `count` shifts that lie closest together, in rising order.
std::vector<size_t> densest(const std::vector<Shift>& shifts, size_t count) {
  std::vector<size_t> order(shifts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t place) { return shifts[place].value; });
  const auto width = [&](size_t first) {
    return shifts[order[first + count - 1]].value - shifts[order[first]].value;
  };
  size_t best = 0;
  for (size_t first = 1; first + count <= order.size(); ++first) {
    if (width(first) < width(best)) best = first;
  }
  order.erase(order.begin(), order.begin() + static_cast<ptrdiff_t>(best));
  order.resize(count);
  std::ranges::sort(order);
  return order;
}

// Whether a shift is too far from the `count` of `all` that have this scatter to be one of them.
bool is_apart(const Shift& shift, const Scatter& scatter, double count, double all, double most) {
  const bool is_still = 2 * count > all && scatter.variance + scatter.centre * scatter.centre <
                                               count / scatter.weight / 2;
  if (is_still && std::abs(shift.value) > kApartFromStill * std::sqrt(shift.variance)) return true;
  // A small part was picked for lying close together, so it takes more to stop there.
  const double risk = std::min(kLeaveOutRisk, kSuiteLeaveOutRisk / all) * (count + 1) / all;
  const double noise = shift.variance + 1 / scatter.weight;
  return std::abs(shift.value - scatter.centre) >
         std::min(critical_t(count - 1, risk) * std::sqrt(noise + scatter.variance),
                  critical_t(INFINITY, risk) * std::sqrt(noise + most));
}

// Grows from the densest part, nearest first, until the next is apart.
std::vector<size_t> find_unchanged(const std::vector<Shift>& shifts, double most) {
  // Those within this many standard deviations join at once, which saves steps.
  constexpr double kSurelyNear = 2;
  const auto all = static_cast<double>(shifts.size());
  std::vector<size_t> places = densest(
      shifts,
      std::max(kLeastUnchanged, static_cast<size_t>(std::ceil(kLeastUnchangedShare * all))));
  while (places.size() < shifts.size()) {
    const Scatter scatter = scatter_of(chosen(shifts, places), true, most);
    std::vector<std::pair<double, size_t>> others;
    for (size_t i = 0, next = 0; i < shifts.size(); ++i) {
      if (next < places.size() && places[next] == i) {
        ++next;
        continue;
      }
      others.emplace_back(std::abs(shifts[i].value - scatter.centre) /
                              std::sqrt(shifts[i].variance + scatter.variance),
                          i);
    }
    std::vector<std::pair<double, size_t>> nearest(
        std::min(step_for(shifts.size()), others.size()));
    std::ranges::partial_sort_copy(others, nearest);
    const auto apart = std::ranges::find_if(nearest, [&](const auto& other) {
      return is_apart(shifts[other.second], scatter, static_cast<double>(places.size()), all, most);
    });
    if (apart == nearest.begin()) break;
    const auto earlier = std::ssize(places);
    for (const auto& [distance, place] : others) {
      if (distance <= std::max((apart - 1)->first, kSurelyNear)) places.push_back(place);
    }
    std::ranges::inplace_merge(places, places.begin() + earlier);
  }
  return places;
}

}  // namespace

Drift Drift::scaled(double factor) const {
  const double square = factor * factor;
  return {square * variance,      freedom,        square * typical, calm,
          square * most_variance, factor * common};
}

SuiteDrift::SuiteDrift(const std::vector<Shift>& shifts, double risk) {
  if (shifts.size() < kLeastForDrift) return;
  most_variance_ = std::max(kMostDriftShare * kMostDriftShare,
                            kMostDriftInErrors * kMostDriftInErrors * usual_variance(shifts));
  clear_mean_ = clear_centre(scatter_of(shifts, true, INFINITY), shifts.size(), kClearMeanRisk);
  places_ = find_unchanged(shifts, most_variance_);
  fit(shifts);
  // In a small suite the search may keep one that its own verdict calls changed. It must not widen
  // the others' intervals.
  while (places_.size() > kLeastUnchanged + 1) {
    const auto distance = [&](size_t place) {
      return std::abs(shifts[place].value - of_all_.common);
    };
    std::vector<size_t> changed(step_for(places_.size()));
    std::ranges::partial_sort_copy(places_, changed, std::greater(), distance, distance);
    std::erase_if(changed, [&](size_t place) {
      return distance(place) <= margin(shifts[place], beside(place), risk);
    });
    if (changed.empty()) break;
    const bool is_last = changed.size() < step_for(places_.size());
    std::ranges::sort(changed);
    std::erase_if(places_,
                  [&](size_t place) { return std::ranges::binary_search(changed, place); });
    fit(shifts);
    if (is_last) break;
  }
}

void SuiteDrift::fit(const std::vector<Shift>& shifts) {
  unchanged_ = chosen(shifts, places_);
  left_out_ = shifts.size() - places_.size();
  const Scatter scatter = scatter_of(unchanged_, true, most_variance_);
  of_all_.common = clear_centre(scatter, places_.size(), kCommonShiftRisk);
  of_all_ = estimate(unchanged_);
}

Drift SuiteDrift::estimate(const std::vector<Shift>& unchanged) const {
  const bool has_moved = of_all_.common != 0;
  const Scatter scatter = scatter_of(unchanged, has_moved, most_variance_);
  const auto count = static_cast<double>(unchanged.size());
  return {scatter.variance,       count - (has_moved ? 1 : 0),
          count / scatter.weight, scatter.calm,
          most_variance_,         of_all_.common};
}

Drift SuiteDrift::beside(size_t index) const {
  const auto place = std::ranges::lower_bound(places_, index);
  const bool is_unchanged = place != places_.end() && *place == index;
  Drift drift = of_all_;
  if (is_unchanged && places_.size() <= kMostForLeavingOneOut) {
    std::vector<Shift> others = unchanged_;
    others.erase(others.begin() + (place - places_.begin()));
    drift = estimate(others);
  }
  if (left_out_ > (is_unchanged ? 0 : 1))
    drift.freedom *= std::lerp(1, kSelectedFreedomShare, drift.variance / drift.typical);
  return drift;
}

double margin(const Shift& shift, const Drift& drift, double risk) {
  // A steady benchmark is not given all the doubt of noisy ones.
  constexpr double kMostDoubtFactor = 2;
  // `doubt` is the inverse of the degrees of freedom that the drift's estimate leaves. That
  // estimate also covers the error that all benchmarks' variances share, so the two are not added.
  const auto with = [&](double variance, double doubt) {
    const double total = shift.variance + variance;
    const double own_doubt = std::pow(shift.variance / total, 2) / shift.freedom;
    return critical_t(1 / std::max(own_doubt, doubt), risk) * std::sqrt(total);
  };
  if (drift.freedom == 0) return with(0, 0);
  const double share = drift.typical / (shift.variance + drift.variance);
  const double estimated =
      with(drift.variance, std::min(share * share, kMostDoubtFactor) / drift.freedom);
  // However doubtful the estimate, the drift is between none and the most.
  return std::max(with(0, 0),
                  std::min(estimated * std::sqrt(drift.calm), with(drift.most_variance, 0)));
}

}  // namespace lwstune::internal::inline analysis
