// A history's steps and creeps, and what else changed with them.
#pragma once

#include "analysis/history/history.h"

namespace lwstune::internal::inline analysis {

// The runs are in order. Fills in each series' noise, steps and creeps.
void find_changes(DeviceHistory& history, double threshold);

}  // namespace lwstune::internal::inline analysis
