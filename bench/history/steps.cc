#include "bench/history/steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lwstune::internal {
namespace {

// In standard deviations of one value.
constexpr double kSpikeDeviations = 3;
// In variances, for each level: over four and a half standard errors with the term for the series'
// length, since a suite has hundreds of series.
constexpr double kLevelPenalty = 16;

constexpr size_t kShortestLevel = 2;

// A value that is far from both of its neighbours, on the same side, takes the nearer one's place.
void remove_spikes(std::vector<double>& values, double noise) {
  const size_t last = values.size() - 1;
  for (size_t i = 0; i <= last; ++i) {
    const size_t left = i == 0 ? 2 : i - 1;
    const size_t right = i == last ? i - 1 : i + 1;
    const auto [low, high] = std::minmax(values[left], values[right]);
    const double nearest = std::clamp(values[i], low, high);
    if (std::abs(values[i] - nearest) > kSpikeDeviations * noise) values[i] = nearest;
  }
}

class Levels {
 public:
  explicit Levels(const std::vector<double>& values) : sums_(values.size() + 1) {
    std::transform_inclusive_scan(values.begin(), values.end(), sums_.begin() + 1, std::plus(),
                                  [&](double value) { return value - values.front(); });
    origin_ = values.front();
  }

  double mean(size_t begin, size_t end) const {
    return origin_ + (sums_[end] - sums_[begin]) / static_cast<double>(end - begin);
  }

  // The squared error of one level for these values, less a term that every partition has.
  double cost(size_t begin, size_t end) const {
    return -std::pow(sums_[end] - sums_[begin], 2) / static_cast<double>(end - begin);
  }

 private:
  std::vector<double> sums_;
  double origin_;
};

// The partition with the least squared error and `penalty` for each level. Only a fixed number of
// starts for the last level are kept in play: the latest ones, and the best of the rest.
std::vector<size_t> best_bounds(const Levels& levels, size_t count, double penalty) {
  constexpr ptrdiff_t kLatest = 16;
  constexpr ptrdiff_t kInPlay = 48;
  std::vector<double> best(count + 1, INFINITY);
  std::vector<size_t> start(count + 1);
  std::vector<size_t> in_play;
  best[0] = 0;
  for (size_t end = kShortestLevel; end <= count; ++end) {
    const auto total = [&](size_t begin) { return best[begin] + levels.cost(begin, end); };
    in_play.push_back(end - kShortestLevel);
    start[end] = std::ranges::min(in_play, {}, total);
    best[end] = total(start[end]) + penalty;
    if (std::ssize(in_play) > kInPlay) {
      in_play.erase(std::ranges::max_element(in_play.begin(), in_play.end() - kLatest, {}, total));
    }
  }
  std::vector<size_t> bounds{count};
  while (bounds.back() > 0) bounds.push_back(start[bounds.back()]);
  std::ranges::reverse(bounds);
  return bounds;
}

}  // namespace

std::vector<LevelChange> find_level_changes(std::vector<double> values, double noise,
                                            double least) {
  if (values.size() < 2 * kShortestLevel) return {};
  remove_spikes(values, noise);
  const Levels levels(values);
  const double penalty = noise * noise * (kLevelPenalty + 2 * std::log(values.size()));
  std::vector<size_t> bounds = best_bounds(levels, values.size(), penalty);
  while (true) {
    std::vector<LevelChange> changes;
    for (size_t i = 1; i + 1 < bounds.size(); ++i) {
      changes.push_back({bounds[i], levels.mean(bounds[i - 1], bounds[i]),
                         levels.mean(bounds[i], bounds[i + 1])});
    }
    const auto size = [](const LevelChange& change) {
      return std::abs(change.after - change.before);
    };
    // Of two small changes side by side only the smaller goes at once, since the other may grow.
    std::vector<size_t> kept{0};
    for (size_t i = 0; i < changes.size(); ++i) {
      const bool smallest = (i == 0 || size(changes[i]) < size(changes[i - 1])) &&
                            (i + 1 == changes.size() || size(changes[i]) <= size(changes[i + 1]));
      if (!smallest || size(changes[i]) >= least) kept.push_back(changes[i].at);
    }
    kept.push_back(values.size());
    if (kept.size() == bounds.size()) return changes;
    bounds = std::move(kept);
  }
}

}  // namespace lwstune::internal
