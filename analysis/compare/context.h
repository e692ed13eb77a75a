#pragma once

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

// A warning for each difference between two runs' machines and builds that could change times.
std::vector<std::string> context_warnings(const Results& base, const Results& fresh);

}  // namespace lwstune::internal::inline analysis
