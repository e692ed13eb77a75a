// Whether two work items could meet at one place in memory, where one of them stores. The output
// would then depend on the order in which they run, and so on the local size.
//
// Tuning compares outputs on the captured data, which shows a race that is always there. These
// rules are for those that other data or other scalars would bring about.
#pragma once

#include "capture/analysis/memory_use.h"
#include "capture/journal/records.h"

namespace lwstune::internal::inline capture {

struct RaceRisk {
  std::string reason;  // empty if there is none, given the same values of...
  // ...these arguments, which decide where it stores.
  std::set<size_t> address_args{};
};

// `memory_of` is as in SiteFacts.
RaceRisk race_risk_of(const MemoryUse& use, const LaunchShape& shape,
                      const std::vector<uint64_t>& memory_of);

}  // namespace lwstune::internal::inline capture
