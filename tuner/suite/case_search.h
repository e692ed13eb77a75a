// One turn of one case in a `tune` run: its search, its checkpoints, and what is stored after it.
#pragma once

#include <span>

#include "tuner/suite/stored_winners.h"

namespace lwstune::internal::inline tuner {

// What all the turns of a run share.
struct TuneRun {
  const SuiteOptions& options;
  const std::function<bool()>& stop;
  Host& host;
  CompileAhead& workload;
  SuiteDatabase& database;
  StoredWinners& winners;
  TuneObserver& observer;
};

struct Turn {
  SearchStart start;
  StopAt stop_at;
  Deadline deadline;
  // The search begins afresh if this is the case's first turn in the run.
  Force force;
  std::function<void(double share)> on_progress;

  // In a family's search, which holds the case's own.
  const SharedBuilds* shared_builds = nullptr;
  SearchProgress* search = nullptr;
  bool is_open = false;
};

// The stored one, as far as it still holds.
SearchProgress search_to_continue(const SuiteDatabase& database, const Case& one, Force force,
                                  bool is_first_turn);

using RejectionCounts = std::map<Fault, size_t>;
// What any search of the case needs to judge its trials, and to tell of those that fail.
CaseOptions options_for_trials(const TuneRun& run, const Case& one, RejectionCounts& shown,
                               CaseOutcome& outcome);

// Keeps `outcome` up to date. If the run is stopped, it saves the search and throws Stopped.
// `later` are the cases whose turns follow.
void search_case(const TuneRun& run, const CasePtr& one, std::span<const CasePtr> later,
                 const Turn& turn, CaseOutcome& outcome);

}  // namespace lwstune::internal::inline tuner
