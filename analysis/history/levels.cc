#include "analysis/history/levels.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/history/fits.h"

namespace lwstune::internal::inline analysis {
namespace {

// In standard deviations of one value.
constexpr double kSpikeDeviations = 3;
// In variances, for each level: over four and a half standard errors with the term for the series'
// length, since a suite has hundreds of series.
constexpr double kLevelPenalty = 16;
// In variances: how much better a ramp must fit than a step, for the step to be doubted.
constexpr double kRampPenalty = 10;
// On each side of a step, over which a ramp is tried.
constexpr size_t kLevelsAround = 3;
// In runs. A quicker change is a step.
constexpr size_t kShortestCreep = 4;
// In runs: a change that is taken back within this many does not interrupt a creep.
constexpr size_t kLongestExcursion = 10;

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

// The partition with the least squared error and `penalty` for each level. Only a fixed number of
// starts for the last level are kept in play: the latest ones, and the best of the rest.
std::vector<size_t> best_bounds(const SeriesFits& fits, size_t count, double penalty) {
  constexpr ptrdiff_t kLatest = 16;
  constexpr ptrdiff_t kInPlay = 48;
  std::vector<double> best(count + 1, INFINITY);
  std::vector<size_t> start(count + 1);
  std::vector<size_t> in_play;
  best[0] = 0;
  for (size_t end = kShortestLevel; end <= count; ++end) {
    const auto total = [&](size_t begin) { return best[begin] + fits.level_cost(begin, end); };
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

// Divides the borders between levels into steps, and stretches in which the series may creep.
class ChangeFinder {
 public:
  ChangeFinder(const SeriesFits& fits, double noise, double penalty, double least)
      : fits_(fits), variance_(noise * noise), penalty_(penalty), least_(least) {}

  std::vector<LevelChange> find(std::span<const size_t> bounds) && {
    size_t since_step = 0;
    for (size_t i = 1; i + 1 < bounds.size(); ++i) {
      const RampFit step = fits_.ramp(bounds[i - 1], bounds[i + 1], bounds[i] - 1, bounds[i]);
      if (!counts(step.change) || lies_on_a_ramp(bounds, i)) continue;
      add_creeps(bounds.subspan(since_step, i - since_step + 1));
      changes_.push_back(step.change);
      since_step = i;
    }
    add_creeps(bounds.subspan(since_step));
    return std::move(changes_);
  }

 private:
  bool counts(const LevelChange& change) const {
    return std::abs(change.after - change.before) >= least_;
  }

  static bool is_slow(const LevelChange& change) {
    return change.first - change.last >= kShortestCreep;
  }

  // Whether one ramp fits better than the levels around that border, counting their penalties.
  bool lies_on_a_ramp(std::span<const size_t> bounds, size_t border) const {
    for (size_t left = border - std::min(border, kLevelsAround); left < border; ++left) {
      for (size_t right = border + 1; right <= border + kLevelsAround && right < bounds.size();
           ++right) {
        const RampFit ramp = fits_.best_ramp(bounds[left], bounds[right]);
        if (!is_slow(ramp.change) || ramp.change.last >= bounds[border] ||
            ramp.change.first < bounds[border])
          continue;
        double gain_of_levels = fits_.level_cost(bounds[left], bounds[right]);
        for (size_t i = left; i < right; ++i)
          gain_of_levels -= fits_.level_cost(bounds[i], bounds[i + 1]);
        const double saved = static_cast<double>(right - left - 2) * penalty_;
        if (ramp.gain + saved > gain_of_levels + kRampPenalty * variance_) return true;
      }
    }
    return false;
  }

  // `bounds` are those of levels with no step between them.
  void add_creeps(std::span<const size_t> bounds) {
    if (bounds.size() == 2) {
      // A line may stand out of the noise where two levels do not.
      const RampFit line = fits_.ramp(bounds[0], bounds[1], bounds[0], bounds[1] - 1);
      if (line.gain > kLevelPenalty * variance_ && is_slow(line.change) && counts(line.change))
        changes_.push_back(line.change);
      return;
    }
    for (size_t from = 0; from + 2 < bounds.size();) {
      const size_t to = end_of_trend(bounds, from);
      // Two trends share the level at which they turn.
      const size_t begin =
          changes_.empty() ? bounds[from] : std::max(bounds[from], changes_.back().first);
      const LevelChange ramp = fits_.best_ramp(begin, bounds[to + 1]).change;
      if (counts(ramp)) changes_.push_back(ramp);
      from = to;
    }
  }

  // The farthest level that the series reaches from level `from`, before it turns back.
  size_t end_of_trend(std::span<const size_t> bounds, size_t from) const {
    const auto rise = [&](size_t level) {
      return fits_.mean(bounds[level], bounds[level + 1]) -
             fits_.mean(bounds[from], bounds[from + 1]);
    };
    const double sign = rise(from + 1) > 0 ? 1 : -1;
    size_t farthest = from + 1;
    for (size_t level = from + 2; level + 1 < bounds.size(); ++level) {
      const double setback = sign * (rise(farthest) - rise(level));
      if (setback > std::min(least_ / 2, sign * rise(farthest))) break;
      if (setback < 0) farthest = level;
    }
    return farthest;
  }

  const SeriesFits& fits_;
  double variance_;
  double penalty_;
  double least_;
  std::vector<LevelChange> changes_;
};

std::vector<LevelChange> changes_in(const std::vector<double>& values, double noise, double least) {
  const SeriesFits fits(values);
  const double penalty = noise * noise * (kLevelPenalty + 2 * std::log(values.size()));
  return ChangeFinder(fits, noise, penalty, least).find(best_bounds(fits, values.size(), penalty));
}

// Looks for the creeps again, without the runs between a step and one that soon takes it back.
void bridge_excursions(std::vector<LevelChange>& changes, const std::vector<double>& values,
                       double noise, double least) {
  std::vector<LevelChange> steps;
  std::ranges::copy_if(changes, std::back_inserter(steps), &LevelChange::is_step);
  std::vector<bool> is_left_out(values.size());
  auto steps_left = std::ssize(steps);
  for (size_t i = 1; i < steps.size(); ++i) {
    const LevelChange& out = steps[i - 1];
    const LevelChange& back = steps[i];
    if ((out.after > out.before) == (back.after > back.before) ||
        back.first - out.first > kLongestExcursion) {
      continue;
    }
    for (size_t run = out.first; run < back.first; ++run) is_left_out[run] = true;
    steps_left -= 2;
    ++i;
  }
  if (steps_left == std::ssize(steps)) return;

  std::vector<size_t> places;
  std::vector<double> rest;
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_left_out[i]) continue;
    places.push_back(i);
    rest.push_back(values[i]);
  }
  const std::vector<LevelChange> bridged = changes_in(rest, noise, least);
  // A step at a gap shows that the change was not taken back after all.
  if (std::ranges::count_if(bridged, &LevelChange::is_step) != steps_left) return;
  changes = std::move(steps);
  for (const LevelChange& one : bridged) {
    if (!one.is_step())
      changes.push_back({places[one.last], places[one.first], one.before, one.after});
  }
  std::ranges::stable_sort(changes, {}, &LevelChange::first);
}

}  // namespace

std::vector<LevelChange> find_level_changes(std::vector<double> values, double noise,
                                            double least) {
  if (values.size() < kFewestForAChange) return {};
  remove_spikes(values, noise);
  std::vector<LevelChange> changes = changes_in(values, noise, least);
  bridge_excursions(changes, values, noise, least);
  return changes;
}

}  // namespace lwstune::internal::inline analysis
