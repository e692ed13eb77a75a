// The end of a run in turns: more processes for the benchmarks whose verdict is still in doubt.
#pragma once

#include <functional>

#include "analysis/compare/compare.h"

namespace lwstune::internal::inline analysis {

// One more process of each build.
struct Round {
  Results base;
  Results fresh;
};

// Times these cases. `process` counts on from the planned ones.
using RunRound = std::function<Round(const std::vector<std::string>& config_ids, int process)>;

// `base` and `fresh` have a sample from each of `processes` rounds, which took `seconds` in all.
// Further rounds take at most as long again.
RunComparison compare_in_turns(Results base, Results fresh, CompareOptions options, int processes,
                               double seconds, const RunRound& run_round);

}  // namespace lwstune::internal::inline analysis
