// When a search may build more, and when it ends. The rule sees only a summary of the search, and
// the search knows none of its thresholds.
//
// A search has a budget in evaluations. It ends sooner once the best candidate has reached the
// speed bound, since nothing is then left to gain.
#pragma once

#include <cstddef>

#include "runtime/database/entry.h"

namespace lwstune::internal {

// Times are relative to the control candidate's, unless they have a unit.
struct SearchState {
  double spent = 0;  // in evaluations
  double best_ratio = 1;
  double bound_ratio = 0;  // 0 where there is no bound
  double control_ns = 0;
  double noise = 0;  // of one sample, as a share of its time
  size_t builds = 0;
  bool has_initial_design = false;
};

class StopRule {
 public:
  StopRule(Mode mode, size_t candidates);

  // In evaluations.
  double budget() const { return budget_; }

  bool should_stop(const SearchState& state) const;
  // Past the budget, a search goes on only to finish a local search around its best candidate.
  bool is_past_budget(const SearchState& state) const;
  // Whether another program could still gain enough to be worth its build.
  bool may_build(const SearchState& state) const;
  // A best that is much faster than the bound shows that it is no bound here.
  bool is_at_bound(const SearchState& state) const;
  // Whether the best candidates are too close to the bound to be worth telling apart.
  bool is_tied(const SearchState& state) const;
  // Whether a default that has been timed alone leaves no reason to build anything else.
  static bool default_suffices(const SearchState& state);

 private:
  Mode mode_;
  double budget_;
};

}  // namespace lwstune::internal
