#include "tuner/search/stop_rule.h"

#include <algorithm>
#include <cmath>

#include "workloads/workload.h"

namespace lwstune::internal::inline tuner {
namespace {

struct Patience {
  double candidates_for_each;
  double least;
  double most;
  // A search that has converged still tries all the rest if that takes this share of its time.
  double share_for_rest;
};
constexpr Patience kRapid{20, 12, 48, 0.25};
constexpr Patience kNormal{4, 80, 250, 1.5};
// In place of that share, where a speed bound limits what the rest could gain.
constexpr double kMostShareForRestUnderABound = 0.5;
// Of the patience: how many of those evaluations must be of new programs, since local sizes alone
// say little of the parameters; and how many are made at the bound, in case it can be beaten.
constexpr double kShareOfNewPrograms = 0.25;
constexpr double kShareSpentAtBound = 0.6;

// Shares of the bound's time. The noise is added, up to a limit, or a noisy device would always be
// at its bound.
constexpr double kAtBoundShare = 0.01;
constexpr double kMostNoiseAllowance = 0.04;
// The shortest OpenCL launches jitter by about this much, so a smaller gain would not last.
constexpr double kLaunchJitterShare = 0.09;
constexpr double kLaunchJitterNs = 1000;
// A short launch that is this close to the bound is not worth any more builds.
constexpr double kDefaultSufficesShare = 0.04;
// With more noise than this, being at the bound may be luck.
constexpr double kMostNoiseForATie = 0.05;

// With one build at a time, a search at the bound has hardly seen the other programs yet.
constexpr size_t kLeastBuilds = 4;
// Later builds must have more to gain, as a share of the bound's time.
constexpr size_t kEarlyBuilds = 16;
constexpr double kLeastEarlyGain = 0.05;
constexpr double kLeastLateGain = 0.12;

bool is_within_jitter(const SearchState& state) {
  const double gap = std::abs(state.best_ratio - state.bound_ratio);
  return state.builds > 0 && gap < kLaunchJitterShare * state.bound_ratio &&
         gap * state.control_ns < kLaunchJitterNs;
}

// A best that is much faster than the bound shows that it is no bound here.
bool is_at_bound(const SearchState& state) {
  return std::abs(state.best_ratio - state.bound_ratio) <
         (kAtBoundShare + std::min(state.noise, kMostNoiseAllowance)) * state.bound_ratio;
}

bool is_worth_a_build(const SearchState& state) {
  if (state.builds < kLeastBuilds && state.has_initial_design) return true;
  const double least_gain = state.builds < kEarlyBuilds ? kLeastEarlyGain : kLeastLateGain;
  const bool near = state.best_ratio > state.bound_ratio &&
                    state.best_ratio < (1 + least_gain) * state.bound_ratio;
  return !near && !is_at_bound(state) && !is_within_jitter(state);
}

Patience patience_of(Mode mode) { return mode == Mode::kRapid ? kRapid : kNormal; }

}  // namespace

StopRule::StopRule(Mode mode, double candidates, StopAt stop_at)
    : mode_(mode), stop_at_(stop_at), patience_(candidates) {
  if (mode == Mode::kExhaustive) return;
  const Patience patience = patience_of(mode);
  patience_ = std::clamp(candidates / patience.candidates_for_each, patience.least, patience.most);
}

bool StopRule::is_out_of_patience(const SearchState& state) const {
  return mode_ != Mode::kExhaustive &&
         static_cast<double>(state.evaluations_since_gain) >= patience_;
}

bool StopRule::is_rest_cheap(const SearchState& state) const {
  double share = patience_of(mode_).share_for_rest;
  if (state.bound_ratio > 0) share = std::min(share, kMostShareForRestUnderABound);
  return state.seconds_for_rest <= share * state.seconds;
}

bool StopRule::is_done_by_bound(const SearchState& state) const {
  return mode_ != Mode::kExhaustive && is_at_bound(state) &&
         static_cast<double>(state.evaluations) >= kShareSpentAtBound * patience_;
}

bool StopRule::has_converged(const SearchState& state) const {
  if (is_done_by_bound(state)) return true;
  if (!is_out_of_patience(state)) return false;
  if (!is_worth_a_build(state)) return true;
  return !is_rest_cheap(state) &&
         (!state.has_unbuilt_programs ||
          static_cast<double>(state.programs_since_gain) >= kShareOfNewPrograms * patience_);
}

bool StopRule::should_stop(const SearchState& state) const {
  if (stop_at_ == StopAt::kConvergence) return has_converged(state);
  return stop_at_ == StopAt::kSpeedBound && is_done_by_bound(state);
}

bool StopRule::wants_only_new_programs(const SearchState& state) const {
  return is_out_of_patience(state) && !is_rest_cheap(state) && !has_converged(state);
}

bool StopRule::may_build(const SearchState& state) const {
  return mode_ == Mode::kExhaustive || stop_at_ == StopAt::kDeadline || is_worth_a_build(state);
}

bool StopRule::is_tied(const SearchState& state) const {
  return mode_ != Mode::kExhaustive &&
         (is_within_jitter(state) || (is_at_bound(state) && state.noise < kMostNoiseForATie));
}

bool StopRule::default_suffices(const SearchState& state) {
  return state.control_ns * std::min(state.bound_ratio, 1.0) < kShortLaunchNs &&
         std::abs(state.bound_ratio - 1) < kDefaultSufficesShare;
}

}  // namespace lwstune::internal::inline tuner
