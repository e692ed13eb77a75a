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
};

// Keeps `outcome` up to date. If the run is stopped, it saves the search and throws Stopped.
// `later` are the cases whose turns follow.
void search_case(const TuneRun& run, const CasePtr& one, std::span<const CasePtr> later,
                 const Turn& turn, CaseOutcome& outcome);

}  // namespace lwstune::internal::inline tuner
