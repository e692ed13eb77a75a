// Which runs belong in one history.
#pragma once

#include "analysis/history/history.h"
#include "base/error.h"

namespace lwstune::internal::inline analysis {

std::string machine_name(const Results& results);
std::string name_by_fields(const Results& results, const std::vector<std::string>& fields);

// Fails if the options name a field that is not `known` from any run.
void check_fields(const HistoryOptions& options, const std::set<std::string>& known);

// Warns if the runs are split so finely that no change can show.
void check_series(const std::vector<DeviceHistory>& devices, const HistoryOptions& options,
                  const Warn& warn);

// Warns if two programs take turns in one benchmark's series. The runs must be in order.
void check_programs(const DeviceHistory& history, const Warn& warn);

}  // namespace lwstune::internal::inline analysis
