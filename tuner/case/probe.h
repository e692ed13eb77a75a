// Rough times of a few settings at one size, for a search that spans many sizes.
#pragma once

#include "tuner/case/tune_case.h"

namespace lwstune::internal::inline tuner {

// Times one candidate of each setting that the case allows and `progress` lacks. Only one that
// would be the best is checked. Returns false if the default cannot be timed. After the first few,
// it ends at the deadline of `options`.
bool probe_case(Workload& workload, const Space& space, const CaseOptions& options,
                std::span<const LaunchConfig> settings, SearchProgress& progress);

}  // namespace lwstune::internal::inline tuner
