// With no reference, a baseline is right only by assumption. This counts the settings that agree
// with it and those that agree with each other, to tell when it is the odd one out.
#pragma once

#include <set>

#include "workloads/check/output_check.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

class BaselineVotes {
 public:
  explicit BaselineVotes(const LaunchConfig& baseline);

  // Local sizes of one setting count once, unless there are no parameters.
  bool has_voted(const LaunchConfig& config) const { return voters_.contains(voter(config)); }
  size_t voters() const { return voters_.size(); }
  // By how many settings those that agree with it outnumber the most that agree on another output.
  int64_t lead() const;
  bool has_dissent() const { return !dissents_.empty(); }
  // A wrong output is a vote only if it could be the right one.
  void count(const LaunchConfig& config, const OutputCheck::Verdict& verdict, bool is_credible);

  BaselineReview review() const;

 private:
  struct Dissent {
    OutputCheck::Verdict verdict;
    std::set<LaunchConfig> voters{};
  };

  static LaunchConfig voter(LaunchConfig config);
  const Dissent& largest_dissent() const;

  LaunchConfig baseline_;
  std::set<LaunchConfig> voters_;
  std::set<LaunchConfig> agreeing_;
  std::vector<Dissent> dissents_;
};

}  // namespace lwstune::internal::inline workloads
