// A family's search, and its choice of builds, in a `tune` run: on the worker and its compilers,
// and into the database.
#pragma once

#include "tuner/family/family_model.h"
#include "tuner/suite/case_search.h"

namespace lwstune::internal::inline tuner {

struct FamilyCase {
  CasePtr one;
  SearchStart start;
  Force force = Force::kNo;
  CaseOutcome* outcome = nullptr;  // null for a size that was drawn, which is not stored
};
using FamilyCases = std::vector<FamilyCase>;

// The groups of these cases whose builds are shared, and are worth one search.
std::vector<FamilyCases> families_among(const TuneRun& run, const FamilyCases& cases);

// Takes the number of cases that are done, with a fraction.
using OnFamilyProgress = std::function<void(const std::string& config_id, double done)>;

// If the run is stopped, these two save the searches and throw Stopped. The first returns what it
// has learned at the drawn sizes.
std::vector<FamilyMember> search_family(const TuneRun& run, const FamilyCases& cases,
                                        const Deadline& deadline,
                                        const OnFamilyProgress& on_progress);
// `cases` are all of one family's. Returns why there is no selector, if one was wanted.
std::optional<Error> choose_family_builds(const TuneRun& run, const FamilyCases& cases,
                                          std::vector<FamilyMember> drawn, const Deadline& deadline,
                                          const OnFamilyProgress& on_progress);

}  // namespace lwstune::internal::inline tuner
