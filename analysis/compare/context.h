#pragma once

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

// Names the two devices, if the files show that they differ. Otherwise empty.
std::string device_difference(const Results& base, const Results& fresh);

// A warning for each other difference between two runs' machines and builds that could change
// times.
std::vector<std::string> context_warnings(const Results& base, const Results& fresh);

}  // namespace lwstune::internal::inline analysis
