#pragma once

#include "analysis/history/history.h"
#include "base/json.h"

namespace lwstune::internal::inline analysis {

// For history.js: the series with two runs or more. Those of defaults and copies are there only if
// they changed.
Json histories_json(const std::vector<DeviceHistory>& histories);

}  // namespace lwstune::internal::inline analysis
