// The first phase of tuning a case: a rough time for as many candidates as the mode allows.
#pragma once

#include "tuner/case/candidate_pool.h"
#include "tuner/case/trial_history.h"
#include "tuner/measure/drift_tracker.h"
#include "tuner/search/search.h"
#include "tuner/search/stop_rule.h"

namespace lwstune::internal {

class Exploration {
 public:
  // `first` are tried before the search's own choices; none means that the control leaves nothing
  // to build for. `copy_ratio` is the copy's time over the control's, or 0.
  Exploration(CandidatePool& pool, TrialHistory& history, Sampler& sampler, DriftTracker& drift,
              const CaseOptions& options, std::vector<size_t> first, double copy_ratio);

  // Whether it ran to its end before the deadline.
  bool run(const Deadline& deadline);

  // Whether the best candidates are all as fast as a copy.
  bool is_tied() const { return stop_rule_.is_tied(state()); }
  // Whether another program could still gain enough to be worth its build.
  bool may_build() const { return stop_rule_.may_build(state()); }

 private:
  SearchState state() const;
  bool is_spent() const;
  std::vector<size_t> untried_neighbours() const;
  void step(size_t i);
  void refine_local_sizes(const Deadline& deadline);
  std::optional<size_t> choose();
  std::optional<size_t> choose_by_model();
  void build(const std::vector<size_t>& wanted);
  double build_cost() const;
  void evaluate(size_t i);
  std::optional<double> screen(size_t i);
  double rough_time(size_t i);
  void record(size_t i, double ratio);
  void settle_block();
  void record_block();

  CandidatePool& pool_;
  TrialHistory& history_;
  Sampler& sampler_;
  DriftTracker& drift_;
  const CaseOptions& options_;
  StopRule stop_rule_;
  double copy_ratio_;
  Search search_;
  std::vector<size_t> queue_;
  size_t queued_at_ = 0;

  double best_ratio_ = 1;  // among candidates whose output is known to be right
  std::vector<std::pair<size_t, double>> block_;  // times taken since the drift was last read
  size_t evaluations_ = 0;
  double evaluation_seconds_ = 0;
};

}  // namespace lwstune::internal
