#include "base/clusters.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/sysfs.h"

namespace lwstune::internal::inline base {
namespace {

std::map<int, std::string> online_core_folders(const std::string& sysfs) {
  std::map<int, std::string> folders;
  for (const std::string& folder : sysfs_numbered(sysfs + "/devices/system/cpu", "cpu")) {
    if (sysfs_number(folder + "/online") == 0) continue;
    folders[std::stoi(folder.substr(folder.rfind("cpu") + 3))] = folder;
  }
  return folders;
}

// Empty unless every core has the file.
std::map<int, int64_t> core_sizes(const std::string& sysfs, const char* file) {
  std::map<int, int64_t> sizes;
  for (const auto& [core, folder] : online_core_folders(sysfs)) {
    const std::optional<int64_t> size = sysfs_number(folder + file);
    if (!size) return {};
    sizes[core] = *size;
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

std::string cluster_name(const Cores& cores, const std::string& sysfs) {
  const Cores big = big_cores(sysfs);
  if (big.empty() || cores.empty()) return "";
  if (std::ranges::includes(big, cores)) return "big cores " + format_cores(big);
  Cores little;
  for (const auto& [core, folder] : online_core_folders(sysfs)) {
    if (!big.contains(core)) little.insert(core);
  }
  return std::ranges::includes(little, cores) ? "little cores " + format_cores(little) : "";
}

}  // namespace lwstune::internal::inline base
