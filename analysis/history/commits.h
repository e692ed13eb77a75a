// A run's commit, and its place in git's history.
#pragma once

#include <set>

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

// The field of the context that holds it. Empty where there is none.
std::string commit_field_of(const Results& results);
// Whether a field has one of the names that projects and CI services give it.
bool is_commit_field(std::string_view field);

// For each that the repository at `folder` has, a number that is greater than its ancestors'.
// Fails if git cannot be run there.
std::map<std::string, size_t> places_in_git(const std::set<std::string>& commits,
                                            const std::string& folder);

}  // namespace lwstune::internal::inline analysis
