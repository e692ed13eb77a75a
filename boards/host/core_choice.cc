#include "boards/host/core_choice.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/sysfs.h"
#include "base/text.h"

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
  constexpr int64_t kAlikePercent = 90;
  if (100 * least > kAlikePercent * most) return {};
  Cores big;
  for (const auto& [core, size] : sizes) {
    if (2 * size > least + most) big.insert(core);
  }
  return big;
}

}  // namespace

Cores big_cores(const std::string& sysfs) {
  const Cores big = larger_cores(core_sizes(sysfs, "/cpu_capacity"));
  // Some kernels give every core the same capacity, and old ones give none.
  return big.empty() ? larger_cores(core_sizes(sysfs, "/cpufreq/cpuinfo_max_freq")) : big;
}

Cores choose_cores(const std::string& wanted, const Cores& big, const Cores& allowed) {
  const std::string name = lowercase(trimmed(wanted));
  if (name == "all") return allowed;
  if (!name.empty() && name != "big" && name != "little") {
    if (name.find_first_not_of("0123456789,- ") != std::string::npos) {
      reject("'{}' is not big, little, all, or a list such as 4-5,7", name);
    }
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

}  // namespace lwstune::internal
