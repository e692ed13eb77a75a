// Tunes one case: explore, race the finalists, confirm the winner against the default.
#pragma once

#include <functional>

#include "base/stopwatch.h"
#include "runtime/database/entry.h"
#include "workloads/initial_design.h"
#include "workloads/landscape/landscape.h"
#include "workloads/workload.h"

namespace lwstune::internal {

struct CaseOptions {
  Mode mode = Mode::kNormal;
  SearchStart start{};
  Deadline deadline{};  // the search stops early enough to confirm a winner by then
  std::string source_hash{};
  std::string case_hash{};
  bool has_stored_entry = false;  // its winner must be timed before it is replaced
  // Called after each candidate, with the share of the search that is done.
  std::function<void(double done)> on_step{};
  std::function<void(const LaunchConfig&, const Trial&)> on_rejection{};
  std::function<void(const Trial&)> on_bad_clock{};
};

struct CaseResult {
  std::optional<Entry> entry;  // empty where no candidate worked
  bool saw_bad_output = false;
  Landscape landscape;
};

// `progress` is where an earlier search stopped, or empty. It is kept up to date throughout, so it
// is of use even if the workload throws.
CaseResult tune_case(Workload& workload, const CaseOptions& options, SearchProgress& progress);

}  // namespace lwstune::internal
