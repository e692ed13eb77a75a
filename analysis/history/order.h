// The order of a history's runs.
#pragma once

#include "analysis/history/history.h"
#include "base/error.h"

namespace lwstune::internal::inline analysis {

// Fails if the run lacks what that order goes by.
void check_can_be_ordered(const HistoryRun& run, RunOrder order);

// Sorts the runs and the points. In git's order, a run whose commit git lacks is dropped with a
// warning, and so is a device that is left with none.
void put_in_order(std::vector<DeviceHistory>& devices, RunOrder order, const Warn& warn);

}  // namespace lwstune::internal::inline analysis
