#include "tuner/search/stop_rule.h"

#include <algorithm>
#include <cmath>

#include "workloads/workload.h"

namespace lwstune::internal {
namespace {

struct EvaluationBudget {
  double candidates_for_each;
  double least;
  double most;
};
constexpr EvaluationBudget kRapidBudget{20, 16, 48};
constexpr EvaluationBudget kNormalBudget{4, 80, 300};
// Of the budget: how far a local search may run past it, and how much is spent at the bound, in
// case the bound can be beaten.
constexpr double kMostShareForLocalSearch = 1.5;
constexpr double kShareSpentAtBound = 0.6;

// Shares of the bound's time. The noise is added, up to a limit, or a noisy device would always be
// at its bound.
constexpr double kAtBoundShare = 0.01;
constexpr double kMostNoiseAllowance = 0.04;
// The shortest OpenCL launches jitter by about this much, so a smaller gain would not last.
constexpr double kLaunchJitterShare = 0.09;
constexpr double kLaunchJitterNs = 1000;
// A short launch that is this close to the bound is not worth a round of builds.
constexpr double kDefaultSufficesShare = 0.04;
// With more noise than this, being at the bound may be luck.
constexpr double kMostNoiseForATie = 0.05;

// With one build at a time, a search at the bound has hardly seen the other programs yet.
constexpr size_t kLeastBuilds = 4;
// Each further round of builds must have more to gain, as a share of the bound's time.
constexpr size_t kEarlyBuilds = 16;
constexpr double kLeastEarlyGain = 0.05;
constexpr double kLeastLateGain = 0.12;

bool is_within_jitter(const SearchState& state) {
  const double gap = std::abs(state.best_ratio - state.bound_ratio);
  return state.builds > 0 && gap < kLaunchJitterShare * state.bound_ratio &&
         gap * state.control_ns < kLaunchJitterNs;
}

}  // namespace

StopRule::StopRule(Mode mode, size_t candidates)
    : mode_(mode), budget_(static_cast<double>(candidates)) {
  if (mode == Mode::kExhaustive) return;
  const auto [each, least, most] = mode == Mode::kRapid ? kRapidBudget : kNormalBudget;
  budget_ = std::clamp(budget_ / each, least, most);
}

bool StopRule::should_stop(const SearchState& state) const {
  if (mode_ == Mode::kExhaustive) return false;
  return state.spent >=
         budget_ * (is_at_bound(state) ? kShareSpentAtBound : kMostShareForLocalSearch);
}

bool StopRule::is_past_budget(const SearchState& state) const {
  return mode_ != Mode::kExhaustive && state.spent >= budget_;
}

bool StopRule::may_build(const SearchState& state) const {
  if (state.builds < kLeastBuilds && state.has_initial_design) return true;
  const double least_gain = state.builds < kEarlyBuilds ? kLeastEarlyGain : kLeastLateGain;
  const bool near = state.best_ratio > state.bound_ratio &&
                    state.best_ratio < (1 + least_gain) * state.bound_ratio;
  return !near && !is_at_bound(state) && !is_within_jitter(state);
}

bool StopRule::is_at_bound(const SearchState& state) const {
  return std::abs(state.best_ratio - state.bound_ratio) <
         (kAtBoundShare + std::min(state.noise, kMostNoiseAllowance)) * state.bound_ratio;
}

bool StopRule::is_tied(const SearchState& state) const {
  return mode_ != Mode::kExhaustive &&
         (is_within_jitter(state) || (is_at_bound(state) && state.noise < kMostNoiseForATie));
}

bool StopRule::default_suffices(const SearchState& state) {
  return state.control_ns * std::min(state.bound_ratio, 1.0) < kShortLaunchNs &&
         std::abs(state.bound_ratio - 1) < kDefaultSufficesShare;
}

}  // namespace lwstune::internal
