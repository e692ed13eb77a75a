// What a family needs in a `tune` run besides a winner for each size, and what it has come to.
#pragma once

#include "tuner/suite/family_search.h"

namespace lwstune::internal::inline tuner {

// The places of each kernel's cases.
std::vector<std::vector<size_t>> kernels_among(const std::vector<CasePtr>& cases);

// Removes each selector that could give a launch which the suite no longer allows, or has not had
// checked. `kernels` has one case of each.
void remove_outdated_selectors(const TuneRun& run, const std::vector<CasePtr>& kernels);

// Whether its selector, or its winners' builds, are not yet what the suite and the options ask for.
bool needs_choice(const TuneRun& run, const FamilyCases& cases);

// Covered sizes for the search to visit beside `searched` listed ones, so that it finds builds for
// the whole range.
std::vector<CasePtr> sizes_to_visit(const TuneRun& run, const FamilyCases& cases, size_t searched);

// For people: what few builds reach, and how good the selector is.
std::vector<std::string> summarise_family(const TuneRun& run, const FamilyCases& cases);

}  // namespace lwstune::internal::inline tuner
