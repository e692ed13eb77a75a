// Tunes one case: explore, race the finalists, confirm the winner against the default.
#pragma once

#include <algorithm>
#include <functional>

#include "base/stopwatch.h"
#include "runtime/database/search.h"
#include "tuner/search/stop_rule.h"
#include "workloads/initial_design.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline tuner {

// From the same setting at another size, or at another local size.
enum class Suspicion { kNone, kWrongElsewhere, kUnstableElsewhere };

inline Trial unstable_elsewhere() {
  return {Fault::kUnstable, "seen for this setting at another size or local size"};
}

// For a user's kernel, which no test of ours has seen: some hundreds of short launches.
constexpr double kLeastKernelStressSeconds = 0.1;
constexpr double kStressFactorForSuspects = 10;

// What a family's search has built for all its sizes. A case's search then builds nothing else.
struct SharedBuilds {
  std::vector<LaunchConfig> settings{};
  bool is_last_turn = false;   // until then a case gets only its default as an answer
  bool has_converged = false;  // more builds would gain little
  size_t max_builds = 0;  // unless 0, the winner must be one of them, though the default be faster

  bool has(const LaunchConfig& config) const {
    return std::ranges::count(settings, build_of(config), build_of) > 0;
  }
};

struct CaseOptions {
  Mode mode = Mode::kNormal;
  SearchStart start{};
  StopAt stop_at = StopAt::kConvergence;
  int64_t most_evaluations = INT64_MAX;
  Deadline deadline{};  // the search stops early enough to confirm a winner by then
  Origin origin{};
  CaseForm form{};
  bool has_stored_entry = false;  // its winner must be timed before it is replaced
  bool checks_all = false;        // as an exhaustive search always does
  double least_stress_seconds = 0;
  const SharedBuilds* shared_builds = nullptr;
  std::function<Suspicion(const LaunchConfig&)> suspicion_of{};
  // Called between candidates, with the share of the search that is done.
  std::function<void(double done)> on_step{};
  std::function<void(const LaunchConfig&, const Trial&)> on_rejection{};
  std::function<void(const Trial&)> on_bad_clock{};
  // Under a deadline, called with a fast candidate that has passed the stress test, and its rough
  // time. That is the answer if the search is stopped before it can confirm a winner. None takes
  // the last one back.
  std::function<void(const std::optional<Entry>&)> on_best{};
};

struct CaseResult {
  std::optional<Entry> entry;  // empty where no candidate worked
  bool saw_bad_output = false;
  Space::Size size{};
  BaselineReview baseline{};
};

// How much of a budget is left for searching. The rest is for saving, since the worker is stopped
// when the budget ends.
double usable_seconds(double budget_seconds);

// Empties `progress` unless a search with these options can go on from it.
void continue_or_restart(const CaseOptions& options, SearchProgress& progress);

// `progress` is where an earlier search stopped, or empty. It is kept up to date throughout, so it
// is of use even if the workload throws.
CaseResult tune_case(Workload& workload, const CaseOptions& options, SearchProgress& progress);

}  // namespace lwstune::internal::inline tuner
