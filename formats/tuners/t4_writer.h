#pragma once

#include "runtime/database/search.h"
#include "workloads/case.h"

namespace lwstune::internal::inline formats {

// T4's word for how a trial ended, or "unchecked".
const char* invalidity_of(const TrialRecord& trial);
// With only what is tuned, so that it is a configuration of the T1 problem that the case came from.
Json configuration_of(const LaunchConfig& config, const SearchProgress& search);

// A search's trials as T4 results, one on each line.
std::string format_t4(const SearchProgress& search, const Case& tuned, const DeviceId& device);

}  // namespace lwstune::internal::inline formats
