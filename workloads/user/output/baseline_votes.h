// With no reference, a baseline is right only by assumption. This counts the settings that agree
// with it and those that agree with each other, to tell when it is the odd one out.
#pragma once

#include <set>

#include "workloads/user/output/output_check.h"

namespace lwstune::internal {

class BaselineVotes {
 public:
  using Label = std::function<std::string(const LaunchConfig&)>;

  BaselineVotes(const LaunchConfig& baseline, double tolerance);

  // Local sizes of one setting count once, unless there are no parameters.
  bool has_voted(const LaunchConfig& config) const { return voters_.contains(voter(config)); }
  size_t voters() const { return voters_.size(); }
  bool is_confirmed() const { return agreeing_.size() > 1; }
  void count(const LaunchConfig& config, const OutputCheck::Verdict& verdict);

  // Empty if there is no reason to doubt the baseline.
  std::string doubt(const Label& label) const;

 private:
  struct Dissent {
    size_t buffer;
    Mismatch::Element first;
    std::set<LaunchConfig> voters{};
  };

  static LaunchConfig voter(LaunchConfig config);

  LaunchConfig baseline_;
  double tolerance_;
  std::set<LaunchConfig> voters_;
  std::set<LaunchConfig> agreeing_;
  std::vector<Dissent> dissents_;
};

}  // namespace lwstune::internal
