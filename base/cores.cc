#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/sysfs.h"
#include "base/text.h"

namespace lwstune::internal::inline base {
Cores parse_cores(const std::string& list) {
  Cores cores;
  for (const std::string_view range : split(list, ",")) {
    const std::vector<std::string_view> ends = split(range, "-");
    const int64_t first = parse_integer(ends.front());
    const int64_t last = parse_integer(ends.back());
    if (ends.size() > 2 || first > last || last >= CPU_SETSIZE) {
      reject("'{}' is not a core or a range of cores", range);
    }
    for (int64_t core = first; core <= last; ++core) cores.insert(static_cast<int>(core));
  }
  return cores;
}

std::string format_cores(const Cores& cores) {
  std::string text;
  for (const int core : cores) {
    if (!cores.contains(core - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", core);
    } else if (!cores.contains(core + 1)) {
      text += fmt::format("-{}", core);
    }
  }
  return text;
}

Cores cores_apart_from_two(const Cores& allowed, const std::string& sysfs) {
  Cores rest = allowed;
  for (int taken = 0; taken < 2 && !rest.empty(); ++taken) {
    const int core = rest.extract(rest.begin()).value();
    const std::string list =
        sysfs_text(core_folder(sysfs, core) + "/topology/thread_siblings_list");
    if (list.empty()) continue;
    for (const int sibling : parse_cores(list)) rest.erase(sibling);
  }
  return rest;
}

Cores allowed_cores() {
  cpu_set_t mask;
  Cores cores;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.insert(core);
  }
  return cores;
}

bool is_pinned_within(const Cores& cores) {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return false;
  return std::ranges::count_if(cores, [&](int core) { return CPU_ISSET(core, &mask); }) ==
         CPU_COUNT(&mask);
}

void pin_to(const Cores& cores) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int core : cores) CPU_SET(core, &mask);
  if (sched_setaffinity(0, sizeof mask, &mask) != 0) {
    fail(StatusCode::kDeviceError, "cannot run on cores {}: {}", format_cores(cores),
         std::strerror(errno));
  }
}

}  // namespace lwstune::internal::inline base
