// When a search may build more, and when it ends. The rule sees only a summary of the search, and
// the search knows none of its thresholds.
//
// A search has converged when its best has not improved for a number of evaluations, its patience.
// What those cost plays no part, except that a space that is nearly done is finished. A workload
// with a speed bound converges sooner once its best has reached that, since nothing is left to
// gain.
#pragma once

#include <cstddef>

#include "runtime/database/entry.h"

namespace lwstune::internal::inline tuner {

// What ends a search, besides its deadline and running out of candidates.
enum class StopAt {
  kConvergence,
  kSpeedBound,
  kDeadline,
};

// Times are relative to the control candidate's, unless they have a unit.
struct SearchState {
  size_t evaluations = 0;
  size_t evaluations_since_gain = 0;
  size_t programs_since_gain = 0;
  bool has_unbuilt_programs = false;
  double seconds = 0;
  double seconds_for_rest = 0;  // to try every other candidate; it may be infinite

  double best_ratio = 1;
  double bound_ratio = 0;  // 0 where there is no bound
  double control_ns = 0;
  double noise = 0;  // of one sample, as a share of its time
  size_t builds = 0;
  bool has_initial_design = false;
};

class StopRule {
 public:
  // A new best time counts as a gain if it is this share better than at the last gain.
  static constexpr double kLeastGain = 0.01;

  StopRule(Mode mode, double candidates, StopAt stop_at);

  // In evaluations.
  double patience() const { return patience_; }

  bool has_converged(const SearchState& state) const;
  bool should_stop(const SearchState& state) const;
  // Whether it has seen enough local sizes, and goes on only to see more programs.
  bool wants_only_new_programs(const SearchState& state) const;
  // Whether another program could still gain enough to be worth its build.
  bool may_build(const SearchState& state) const;
  // Whether the best candidates are too close to the bound to be worth telling apart.
  bool is_tied(const SearchState& state) const;
  // Whether a default that has been timed alone leaves no reason to build anything else.
  static bool default_suffices(const SearchState& state);

 private:
  bool is_out_of_patience(const SearchState& state) const;
  bool is_rest_cheap(const SearchState& state) const;
  bool is_done_by_bound(const SearchState& state) const;

  Mode mode_;
  StopAt stop_at_;
  double patience_;
};

}  // namespace lwstune::internal::inline tuner
