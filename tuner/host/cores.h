// Which of a board's cores to run on.
#pragma once

#include <set>
#include <string>

namespace lwstune::internal {

using Cores = std::set<int>;

// As the kernel and taskset write them: "0-3,6".
std::string format_cores(const Cores& cores);

// Of the cores that are online, those nearer to the largest than to the smallest. Empty where all
// are alike.
Cores big_cores(const std::string& sysfs);

// `wanted` is "big", "little", "all" or a list. Empty means the big ones, if `allowed` has any.
Cores choose_cores(const std::string& wanted, const Cores& big, const Cores& allowed);

// `allowed` without its first two, and without the threads that share a physical core with those.
Cores cores_apart_from_two(const Cores& allowed, const std::string& sysfs);

Cores allowed_cores();
// For this thread, and the threads and processes that it starts.
void pin_to(const Cores& cores);

}  // namespace lwstune::internal
