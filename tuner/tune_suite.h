// Tunes a list of cases into a database, saving each as it ends.
#pragma once

#include "tuner/tuning/tune_case.h"
#include "tuner/worker/remote.h"
#include "tuner/workload/case.h"

namespace lwstune::internal {

struct SuiteOptions {
  std::string database;
  Mode mode = Mode::kNormal;
  Deadline budget{};
  uint64_t seed = 0;
  bool force = false;
  std::string record_dir{};
};

enum class CaseState {
  kNotReached,  // the budget ran out, or the user stopped the run
  kKept,        // the database had it already
  kTuned,
  kTooLarge,
  kOnlyWrong,
  kNoneRan,
};

struct CaseOutcome {
  std::string config_id;
  CaseState state = CaseState::kNotReached;
  std::optional<Entry> entry{};
  std::string reason{};
  double seconds = 0;
};

class TuneObserver {
 public:
  virtual ~TuneObserver() = default;
  // `done` counts the cases that need tuning, and has a fraction for the one in hand.
  virtual void progress(const std::string& config_id, double done, size_t total) = 0;
  virtual void warn(const std::string& message) = 0;
  virtual void case_ended(const CaseOutcome& outcome) = 0;
};

// One outcome for each case, in their order. When the workload is stopped, the search in hand is
// saved to be continued, and the rest are not reached.
std::vector<CaseOutcome> tune_suite(const std::vector<Case>& cases, const SuiteOptions& options,
                                    RemoteWorkload& workload, TuneObserver& observer);

}  // namespace lwstune::internal
