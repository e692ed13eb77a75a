// One HTML file that needs nothing else. The data go into it as JSON, and the scripts in page/ draw
// them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/history/history.h"

namespace lwstune::internal::inline analysis {

// Each path is a database, results, a landscape, or a folder of those. A file in a folder that is
// none of them is passed over with a warning.
std::string make_report(const std::vector<std::string>& paths, const HistoryOptions& history,
                        const std::function<void(const std::string&)>& warn);

}  // namespace lwstune::internal::inline analysis
