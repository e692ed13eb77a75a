// A profile's names hold the local size, and its times are those of one launch. So a change to
// either the local size or the number of launches would escape a comparison by name.
#pragma once

#include <utility>

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

bool is_profile(const Results& results);

// The same two, with one row for a kernel and global size whose local sizes have changed. A row
// whose time in all has moved apart from its time for one launch gets another, NAME/total.
std::pair<Results, Results> paired_profiles(const Results& base, const Results& fresh);

}  // namespace lwstune::internal::inline analysis
