#pragma once

#include "runtime/database/search.h"
#include "workloads/replay/landscape.h"

namespace lwstune::internal::inline workloads {

// A search's trials, the baseline first.
Landscape landscape_of(const SearchProgress& search, RecordedCase about);

}  // namespace lwstune::internal::inline workloads
