// A machine's big and little cores.
#pragma once

#include "base/cores.h"

namespace lwstune::internal::inline base {

// Of the cores that are online, those nearer to the largest than to the smallest. Empty where all
// are alike.
Cores big_cores(const std::string& sysfs);

// "big cores 4-7" or "little cores 0-3": the cluster that has all of `cores`. Empty where they are
// of both sizes, or the machine has only one.
std::string cluster_name(const Cores& cores, const std::string& sysfs);

}  // namespace lwstune::internal::inline base
