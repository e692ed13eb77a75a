// Which of a board's cores to run on.
#pragma once

#include "base/clusters.h"

namespace lwstune::internal::inline boards {

// `wanted` is "big", "little", "all" or a list. Empty means the big ones, if `allowed` has any.
Cores choose_cores(const std::string& wanted, const Cores& big, const Cores& allowed);

}  // namespace lwstune::internal::inline boards
