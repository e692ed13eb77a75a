// Tunes one case: explore, race the finalists, confirm the winner against the default.
#pragma once

#include <functional>

#include "tuner/database/entry.h"
#include "tuner/exchange/landscape.h"
#include "tuner/measure/stopwatch.h"
#include "tuner/workload/workload.h"

namespace lwstune::internal {

struct CaseOptions {
  Mode mode = Mode::kNormal;
  uint64_t seed = 0;
  Deadline deadline{};  // the search stops early enough to confirm a winner by then
  std::string source_hash{};
  std::string case_hash{};
  std::vector<LaunchConfig> hints{};  // winners of similar cases, the most similar first
  // Time the default before building anything else: it may leave nothing to gain.
  bool default_first = false;
  // Called when the search expects to build no more, if its launches are so long that a busy host
  // does not slow them.
  std::function<void()> lend_compilers{};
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
