// Other tuners' results as landscapes.
#pragma once

#include <functional>

#include "formats/landscape/landscape.h"

namespace lwstune::internal::inline formats {

// T4 results, or a cache file of Kernel Tuner's. An interrupted run leaves its cache unclosed, and
// that gives a warning.
Landscape parse_tuner_results(std::string text, const std::function<void(const std::string&)>& warn,
                              AllFailed all_failed = AllFailed::kRefuse);

}  // namespace lwstune::internal::inline formats
