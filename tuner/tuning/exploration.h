// The first phase of tuning a case: a rough time for as many candidates as the mode allows.
#pragma once

#include "tuner/measure/pace.h"
#include "tuner/search/search.h"
#include "tuner/tuning/candidate_pool.h"
#include "tuner/tuning/ledger.h"

namespace lwstune::internal {

// How many evaluations a mode may spend on a space of this size.
double evaluation_budget(Mode mode, size_t candidates);

class Exploration {
 public:
  // `first` are tried before the search's own choices; none means that the anchor leaves nothing to
  // build for. `copy_ratio` is the copy's time over the anchor's, or 0.
  Exploration(CandidatePool& pool, Ledger& ledger, Sampler& sampler, Pace& pace,
              const CaseOptions& options, std::vector<size_t> first, double copy_ratio);

  // Whether it ran to its end before the deadline.
  bool run(const Deadline& deadline);

  // Whether the best candidates are all as fast as a copy.
  bool is_tied() const;
  // Whether another program could still gain enough to be worth its build.
  bool may_build() const;

 private:
  bool is_at_limit() const;
  bool is_within_jitter_of_copy() const;
  bool is_spent() const;
  std::vector<size_t> open_steps() const;
  void step(size_t i);
  void polish(const Deadline& deadline);
  std::optional<size_t> choose();
  std::optional<size_t> choose_by_promise();
  void build(const std::vector<size_t>& wanted);
  double build_cost() const;
  void evaluate(size_t i);
  std::optional<double> screen(size_t i);
  double rough_time(size_t i);
  void record(size_t i, double ratio);
  void settle_block();
  void record_block();

  CandidatePool& pool_;
  Ledger& ledger_;
  Sampler& sampler_;
  Pace& pace_;
  const CaseOptions& options_;
  double budget_;
  double copy_ratio_;
  Search search_;
  std::vector<size_t> queue_;
  size_t queued_at_ = 0;

  double best_ratio_ = 1;  // among candidates whose output is known to be right
  std::vector<std::pair<size_t, double>> block_;  // times taken since the pace was last read
  size_t evaluations_ = 0;
  double evaluation_seconds_ = 0;
};

}  // namespace lwstune::internal
