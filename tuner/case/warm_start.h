#pragma once

#include <vector>

#include "runtime/database/search.h"
#include "workloads/initial_design.h"

namespace lwstune::internal::inline tuner {

// Where a search starts: the case's own earlier winners, and then those of the most similar cases,
// on this hardware under any driver. `name` and `sizes` are those of a case in a family.
// With `learns_from_searches`, what was fast at the nearest sizes comes among the winners.
std::vector<LaunchConfig> warm_start_for(const Json& document, const DeviceId& device,
                                         const std::string& config_id, const std::string& name = "",
                                         const Params& sizes = {},
                                         bool learns_from_searches = false);

EarlierSearch as_earlier_search(const SearchProgress& search);

}  // namespace lwstune::internal::inline tuner
