// Holds the winners that a database has already against what a run learns: new data, or a setting
// that proves wrong at another size.
#pragma once

#include <set>

#include "tuner/suite/suite_database.h"
#include "tuner/suite/suspects.h"
#include "workloads/worker/compile_ahead.h"

namespace lwstune::internal::inline tuner {

class StoredWinners {
 public:
  StoredWinners(SuiteDatabase& database, CompileAhead& workload, TuneObserver& observer)
      : database_(database), workload_(workload), observer_(observer) {}

  void note_rejection(const Case& one, const LaunchConfig& config, Fault fault);
  void note_search(const Case& one, const SearchProgress& search);
  Suspicion suspicion_of(const Case& one, const LaunchConfig& config) const;
  // For a winner that has had the stress test that its setting calls for now.
  void note_tested(const Case& one, const CaseOutcome& outcome);
  // The same for an earlier run's, unless a stored search has rejected it, as after a merge.
  void note_stored(const Case& one, const CaseOutcome& outcome);

  // Checks it unless its search saw these very files. On failure the case is kNotReached, and the
  // winner stays until another is found: a slip in the data is the likelier cause.
  bool passes_on_new_data(const CasePtr& one, CaseOutcome& outcome);

  // These two remove a winner that is wrong, and then return true. The first launches nothing.
  bool drop_if_unstable(const Case& one, CaseOutcome& outcome);
  bool drop_if_wrong(const CasePtr& one, CaseOutcome& outcome, double most_seconds);

 private:
  Status stress_test(const CasePtr& one, const LaunchConfig& winner, double seconds);
  bool is_untested_suspect(const Case& one, const CaseOutcome& outcome) const;
  void drop(const Case& one, CaseOutcome& outcome, const std::string& reason);

  SuiteDatabase& database_;
  CompileAhead& workload_;
  TuneObserver& observer_;
  Suspects suspects_;
  // With the config_id.
  std::set<std::pair<std::string, LaunchConfig>> tested_suspects_;
  std::set<std::pair<std::string, LaunchConfig>> rejected_earlier_;
};

}  // namespace lwstune::internal::inline tuner
