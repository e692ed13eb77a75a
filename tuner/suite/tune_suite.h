// Tunes a list of cases into a database, saving each as it ends.
#pragma once

#include "tuner/case/tune_case.h"
#include "tuner/suite/recorder.h"
#include "tuner/suite/run_context.h"
#include "workloads/case.h"

namespace lwstune::internal::inline tuner {

// Whether a case that the database has is tuned again.
enum class Force {
  kNo,
  kYes,      // a finished entry stays until the new search is finished too, or has beaten it
  kReplace,  // any answer takes its place
};

struct SuiteOptions {
  std::string database;
  Mode mode = Mode::kNormal;
  Deadline budget{};
  uint64_t seed = 0;
  Force force = Force::kNo;
  RecordingFolders recordings{};
  double budget_seconds = 0;  // as it was given; 0 for none
  int64_t max_builds = 0;     // for each family; 0 for any number
  // Optional: whether a stored search should rest, though it could go on.
  std::function<bool(const SearchProgress&)> has_had_enough{};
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
  // With the values and logs that the entry's reasons leave out.
  std::map<LaunchConfig, std::string> full_reasons{};
  bool count_is_exact = true;       // of the entry's candidates
  int64_t evaluations_at_gain = 0;  // when the best last improved
  double seconds_at_gain = 0;
  bool can_go_on = false;  // it has untried candidates, and a budget would continue it

  // In one outcome of each family.
  std::vector<std::string> family_summary{};
  Status selector_failure{};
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
  // A likely mistake in a case.
  virtual void warn_of(const Diagnostic& doubt) { warn(doubt.message()); }
  // `entry` was the case's first, and is for another source or form of it.
  virtual void displaced(const std::string& config_id, const Entry& entry);
  // For each case at the end, with what the database then has for it.
  virtual bool wants_answers() const { return false; }
  virtual void answered(const Case& /*one*/, const CaseOutcome& /*outcome*/,
                        const std::optional<Entry>& /*entry*/, const SearchProgress& /*search*/) {}
};

// Whether its family's sizes must all be in one run.
inline bool is_tuned_whole(const Case& one, int64_t max_builds) {
  return max_builds > 0 || covers_of(one) != nullptr;
}

// One outcome for each case, in their order. When the worker is stopped, the current search is
// saved to be continued, and the rest are not reached.
std::vector<CaseOutcome> tune_suite(const std::vector<CasePtr>& cases, const SuiteOptions& options,
                                    const WorkerOptions& worker, Host& host,
                                    TuneObserver& observer);

}  // namespace lwstune::internal::inline tuner
