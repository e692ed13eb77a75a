#include "tuner/case/trial_history.h"

#include <algorithm>

namespace lwstune::internal {

bool TrialHistory::is_ruled_out(const LaunchConfig& config) const {
  return illegal_.contains(config) || progress_.rejected.contains(to_string(config));
}

std::optional<double> TrialHistory::ratio(const LaunchConfig& config) const {
  const auto found = progress_.ratios.find(to_string(config));
  if (found == progress_.ratios.end()) return std::nullopt;
  return found->second;
}

std::vector<std::pair<double, size_t>> TrialHistory::ranking(
    const std::vector<LaunchConfig>& candidates) const {
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (const std::optional<double> time = ratio(candidates[i])) ranked.emplace_back(*time, i);
  }
  std::ranges::sort(ranked);
  return ranked;
}

void TrialHistory::rule_out(const LaunchConfig& config, const Trial& trial) {
  progress_.ratios.erase(to_string(config));
  verified_.erase(config);
  if (trial.fault == Fault::kIllegal) {
    illegal_.insert(config);
    return;
  }
  // In bytes. A compiler's whole log for each candidate would swell the database.
  constexpr size_t kLongestReason = 300;
  progress_.rejected[to_string(config)] = trial.reason().substr(0, kLongestReason);
  saw_bad_output_ = saw_bad_output_ || trial.gave_bad_output();
  if (options_.on_rejection) options_.on_rejection(config, trial);
}

std::optional<double> TrialHistory::verify(const LaunchConfig& config) {
  const Stopwatch watch;
  const Trial trial = workload_.check(config);
  if (!trial.ok()) {
    rule_out(config, trial);
    return std::nullopt;
  }
  check_seconds_ = std::min(check_seconds_, watch.seconds());
  verified_.insert(config);
  return trial.ns;
}

}  // namespace lwstune::internal
