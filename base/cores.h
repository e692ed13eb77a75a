// Sets of the host's cores, and a thread's affinity.
#pragma once

#include <set>
#include <string>

namespace lwstune::internal::inline base {

using Cores = std::set<int>;

// As the kernel and taskset write them: "0-3,6".
std::string format_cores(const Cores& cores);
Cores parse_cores(const std::string& list);

// `allowed` without its first two, and without the threads that share a physical core with those.
Cores cores_apart_from_two(const Cores& allowed, const std::string& sysfs);

Cores allowed_cores();
// Whether this thread may run on none but these. Allocates nothing.
bool is_pinned_within(const Cores& cores);
// For this thread, and the threads and processes that it starts.
void pin_to(const Cores& cores);

}  // namespace lwstune::internal::inline base
