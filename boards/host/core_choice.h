// Which of a board's cores to run on.
#pragma once

#include "base/cores.h"

namespace lwstune::internal {

// Of the cores that are online, those nearer to the largest than to the smallest. Empty where all
// are alike.
Cores big_cores(const std::string& sysfs);

// `wanted` is "big", "little", "all" or a list. Empty means the big ones, if `allowed` has any.
Cores choose_cores(const std::string& wanted, const Cores& big, const Cores& allowed);

}  // namespace lwstune::internal
