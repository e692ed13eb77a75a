// A family's search in a `tune` run: on the worker and its compilers, and into the database.
#pragma once

#include "tuner/suite/case_search.h"

namespace lwstune::internal::inline tuner {

// The groups of `pending` cases whose builds are shared, and too many for all to be tried.
std::vector<std::vector<size_t>> families_among(const TuneRun& run,
                                                const std::vector<CasePtr>& cases,
                                                const std::vector<size_t>& pending);

struct FamilyCase {
  CasePtr one;
  SearchStart start;
  Force force;
  CaseOutcome* outcome;
};

// `on_progress` takes the number of cases that are done, with a fraction. If the run is stopped, it
// saves the searches and throws Stopped.
void search_family(
    const TuneRun& run, const std::vector<FamilyCase>& cases, const Deadline& deadline,
    const std::function<void(const std::string& config_id, double done)>& on_progress);

}  // namespace lwstune::internal::inline tuner
