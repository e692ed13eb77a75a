// A run's commit, and its place in git's history.
#pragma once

#include <array>
#include <set>

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

// The context's fields that may hold it. The first that does counts.
constexpr std::array kCommitFields{"commit",       "git_commit",  "git_sha",    "git_hash",
                                   "revision",     "commit_hash", "commit_sha", "commit_id",
                                   "git_revision", "sha"};

// Empty where there is none.
std::string commit_of(const Results& results);

// For each that the repository at `folder` has, a number that is greater than its ancestors'.
// Fails if git cannot be run there.
std::map<std::string, size_t> places_in_git(const std::set<std::string>& commits,
                                            const std::string& folder);

}  // namespace lwstune::internal::inline analysis
