// From each benchmark's verdict to that of the whole run.
#pragma once

#include <map>

#include "analysis/compare/compare.h"

namespace lwstune::internal::inline analysis {

// `other_device` is from device_difference().
void decide_outcome(RunComparison& comparison, bool has_judged, const std::string& other_device);

// `changes` says, by config_id, how a case's output differs from the base's.
void add_changed_outputs(RunComparison& comparison,
                         const std::map<std::string, std::string>& changes);

}  // namespace lwstune::internal::inline analysis
