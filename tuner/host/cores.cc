#include "tuner/host/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <ranges>

#include "kernels/core/error.h"
#include "kernels/core/text.h"
#include "tuner/host/sysfs.h"

namespace lwstune::internal {
namespace {

// Empty unless every core has the file.
std::map<int, int64_t> core_sizes(const std::string& sysfs, const char* file) {
  std::map<int, int64_t> sizes;
  for (const std::string& folder : sysfs_numbered(sysfs + "/devices/system/cpu", "cpu")) {
    if (sysfs_number(folder + "/online") == 0) continue;
    const std::optional<int64_t> size = sysfs_number(folder + file);
    if (!size) return {};
    sizes[std::stoi(folder.substr(folder.rfind("cpu") + 3))] = *size;
  }
  return sizes;
}

Cores larger_cores(const std::map<int, int64_t>& sizes) {
  if (sizes.empty()) return {};
  const auto [least, most] = std::ranges::minmax(std::views::values(sizes));
  // Like cores differ by a few percent where the maker has picked some for a higher turbo clock.
  if (10 * least > 9 * most) return {};
  Cores big;
  for (const auto& [core, size] : sizes) {
    if (2 * size > least + most) big.insert(core);
  }
  return big;
}

Cores parse_cores(const std::string& list) {
  if (list.find_first_not_of("0123456789,- ") != std::string::npos) {
    reject("'{}' is not big, little, all, or a list such as 4-5,7", list);
  }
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

}  // namespace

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

Cores big_cores(const std::string& sysfs) {
  const Cores big = larger_cores(core_sizes(sysfs, "/cpu_capacity"));
  // Some kernels give every core the same capacity, and old ones give none.
  return big.empty() ? larger_cores(core_sizes(sysfs, "/cpufreq/cpuinfo_max_freq")) : big;
}

Cores choose_cores(const std::string& wanted, const Cores& big, const Cores& allowed) {
  const std::string name = lowercase(trimmed(wanted));
  if (name == "all") return allowed;
  if (!name.empty() && name != "big" && name != "little") {
    Cores listed = parse_cores(name);
    if (std::ranges::includes(allowed, listed)) return listed;
    reject("this process may run only on {}", format_cores(allowed));
  }
  if (big.empty()) return allowed;
  Cores chosen = allowed;
  std::erase_if(chosen, [&](int core) { return big.contains(core) == (name == "little"); });
  if (!chosen.empty()) return chosen;
  if (name.empty()) return allowed;
  reject("this process may run only on {}, and none of those is {}", format_cores(allowed), name);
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

void pin_to(const Cores& cores) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int core : cores) CPU_SET(core, &mask);
  if (sched_setaffinity(0, sizeof mask, &mask) != 0) {
    fail(StatusCode::kDeviceError, "cannot run on cores {}: {}", format_cores(cores),
         std::strerror(errno));
  }
}

}  // namespace lwstune::internal
