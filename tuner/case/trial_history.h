#pragma once

#include <set>

#include "tuner/case/tune_case.h"

namespace lwstune::internal {

// What is known of a case's candidates, over any number of attempts.
class TrialHistory {
 public:
  TrialHistory(Workload& workload, const CaseOptions& options, SearchProgress& progress)
      : workload_(workload), options_(options), progress_(progress) {}

  bool is_ruled_out(const LaunchConfig& config) const;
  bool is_verified(const LaunchConfig& config) const { return verified_.contains(config); }
  std::optional<double> ratio(const LaunchConfig& config) const;
  // The ratio and index of each of `candidates` that has been timed, the fastest first.
  std::vector<std::pair<double, size_t>> ranking(const std::vector<LaunchConfig>& candidates) const;

  void rule_out(const LaunchConfig& config, const Trial& trial);
  // Checks the output. Rules the candidate out unless it is right. Then gives the
  // nanoseconds of that launch, or 0.
  std::optional<double> verify(const LaunchConfig& config);

  // About the cost of the samples that a candidate gets anyway.
  static constexpr double kCheapCheckSeconds = 0.002;
  bool checks_are_cheap() const { return check_seconds_ < kCheapCheckSeconds; }
  bool saw_bad_output() const { return saw_bad_output_; }
  SearchProgress& progress() { return progress_; }

 private:
  Workload& workload_;
  const CaseOptions& options_;
  SearchProgress& progress_;
  std::set<LaunchConfig> verified_;
  std::set<LaunchConfig> illegal_;
  double check_seconds_ = 1;  // the shortest so far
  bool saw_bad_output_ = false;
};

}  // namespace lwstune::internal
