// Tunes a list of cases into a database, saving each as it ends.
#pragma once

#include "tuner/case/tune_case.h"
#include "tuner/suite/recorder.h"
#include "tuner/suite/run_context.h"
#include "tuner/suite/stored_trials.h"
#include "workloads/case.h"

namespace lwstune::internal::inline tuner {

struct SuiteOptions {
  std::string database;
  Mode mode = Mode::kNormal;
  Deadline budget{};
  uint64_t seed = 0;
  bool force = false;
  RecordingFolders recordings{};
  std::string staged_root{};  // on a board: what the cases were relocated() to

  // For calls from Python, which may be repeated as they are. An entry holds its search's trials,
  // and a search that has had this budget does not go on. A stored winner is checked on data that
  // it has not seen. If it fails, its case is left as kNotReached, with the reason.
  bool keeps_trials = false;
  double budget_seconds = 0;
};

enum class CaseState {
  kNotReached,  // the budget ran out, or the user stopped the run
  kKept,        // the database had it already
  kTuned,
  kSkipped,  // it does not fit the device, or needs what that lacks
  kOnlyWrong,
  kNoneRan,
};

struct CaseOutcome {
  std::string config_id;
  CaseState state = CaseState::kNotReached;
  std::optional<Entry> entry{};
  std::string reason{};
  double seconds = 0;

  // Of a search in this run.
  // By label, with the values and logs that the entry's reasons leave out.
  std::map<std::string, std::string> full_reasons{};
  bool count_is_exact = true;       // of the entry's candidates
  int64_t evaluations_at_gain = 0;  // when the best last improved
  double seconds_at_gain = 0;
  bool can_go_on = false;  // it has untried candidates, and a budget would continue it
};

class TuneObserver : public RunObserver {
 public:
  // `done` counts the cases that need tuning, and has a fraction for the current one.
  virtual void progress(const std::string& config_id, double done, size_t total) = 0;
  // With each Update that has gone into the database.
  virtual void saved(const Json& /*update*/) {}
  // When a case's recordings have been written.
  virtual void recorded(const std::string& /*config_id*/) {}
  virtual void case_ended(const CaseOutcome& outcome) = 0;
  // For each case at the end, with its current entry in the database, or null.
  virtual void answered(const Case& /*one*/, const CaseOutcome& /*outcome*/,
                        const Json& /*stored*/) {}
};

// One outcome for each case, in their order. When the worker is stopped, the current search is
// saved to be continued, and the rest are not reached.
std::vector<CaseOutcome> tune_suite(const std::vector<CasePtr>& cases, const SuiteOptions& options,
                                    const WorkerOptions& worker, Host& host,
                                    TuneObserver& observer);

}  // namespace lwstune::internal::inline tuner
