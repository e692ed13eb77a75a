#include "analysis/compare/turns.h"

#include <algorithm>

#include "base/stopwatch.h"

namespace lwstune::internal::inline analysis {
namespace {

// The risk of a false alarm is reckoned for at most this many times the planned processes.
constexpr int kMostProcessesFactor = 4;

// Those that could fail the gate come first, so that a noisy suite does not spread the time thin.
std::vector<std::string> cases_to_repeat(const RunComparison& comparison) {
  std::vector<std::string> in_doubt;
  std::vector<std::string> too_noisy;
  for (const Finding& finding : comparison.findings) {
    const std::string config_id = finding.config_id();
    if (finding.is_in_doubt || finding.is_unsettled) in_doubt.push_back(config_id);
    if (finding.remedy && finding.remedy->more_runs < Remedy::kMostRuns)
      too_noisy.push_back(config_id);
  }
  return in_doubt.empty() ? too_noisy : in_doubt;
}

}  // namespace

RunComparison compare_in_turns(Results base, Results fresh, CompareOptions options, int processes,
                               double seconds, const RunRound& run_round) {
  options.in_turns = true;
  const Deadline deadline(seconds);
  double longest_round = seconds / processes;
  for (int process = processes;; ++process) {
    RunComparison comparison = compare_results(base, fresh, options);
    const std::vector<std::string> cases = cases_to_repeat(comparison);
    if (cases.empty() || process == kMostProcessesFactor * processes ||
        deadline.left() < longest_round)
      return comparison;
    const Stopwatch watch;
    const Round round = run_round(cases, process);
    longest_round = std::max(longest_round, watch.seconds());
    add_process(base, round.base);
    add_process(fresh, round.fresh);
  }
}

}  // namespace lwstune::internal::inline analysis
