#include "boards/host/devfreq.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "base/sysfs.h"
#include "base/text.h"
#include "boards/host/names.h"

namespace lwstune::internal::inline boards {
namespace {

struct ClockRange {
  int64_t low_hz = 0;
  int64_t high_hz = 0;  // 0 where it is not known
};

ClockRange clock_range(const std::string& folder) {
  ClockRange range{sysfs_number(folder + "/min_freq").value_or(0),
                   sysfs_number(folder + "/max_freq").value_or(0)};
  // Older kernels give 0 for a limit that the user has not set.
  std::ifstream file(folder + "/available_frequencies");
  const std::vector<int64_t> steps(std::istream_iterator<int64_t>(file), {});
  if (steps.empty()) return range;
  if (range.low_hz == 0) range.low_hz = std::ranges::min(steps);
  if (range.high_hz == 0) range.high_hz = std::ranges::max(steps);
  return range;
}

std::string in_mhz(int64_t hz) { return fmt::format("{:.0f}", static_cast<double>(hz) / 1e6); }

// All that says what a device is. Some vendors name the folder only devfreq0.
std::string device_names(const std::filesystem::path& folder) {
  std::error_code missing;
  const auto linked = [&](const char* link) {
    return std::filesystem::read_symlink(folder / link, missing).filename().string();
  };
  return lowercase(fmt::format("{} {} {} {}", folder.filename().string(),
                               sysfs_text(folder / "name"), linked("device"),
                               linked("device/driver")));
}

}  // namespace

bool is_steady_governor(const std::string& governor) {
  return governor.empty() || governor == "performance" || governor == "userspace";
}

Devfreq::Devfreq(const std::string& sysfs) {
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(sysfs + "/class/devfreq", missing)) {
    const std::string names = device_names(entry.path());
    // Qualcomm's requests for bandwidth are named after who asks, and are no clocks.
    if (contains_any(names, {"bw", "busmon", "-lat", "memlat"})) continue;
    // The last ones are Jetsons' GPUs.
    const bool is_gpu = contains_any(names, {"gpu", "mali", "panfrost", "panthor", "kgsl-3d", "v3d",
                                             "g3d", "gk20a", "gm20b", "gp10b", "gv11b", "ga10b"});
    if (is_gpu || contains_any(names, {"dmc", "ddr", "dram", "emc", "memory", "mbus", "actmon"}))
      domains_.push_back({entry.path(), is_gpu});
  }
  std::ranges::sort(domains_, {}, &Domain::folder);
}

std::map<std::string, std::string> Devfreq::facts() const {
  std::map<std::string, std::string> facts;
  for (const Domain& domain : domains_) {
    const auto add = [&](const char* name, const std::string& value) {
      std::string& fact = facts[fmt::format("{}_{}", domain.is_gpu ? "gpu" : "memory", name)];
      fact += (fact.empty() ? "" : "+") + value;
    };
    const std::string governor = sysfs_text(domain.folder + "/governor");
    add("governor", governor.empty() ? "unknown" : governor);
    if (const std::optional<int64_t> hz = sysfs_number(domain.folder + "/cur_freq"); hz > 0)
      add("clock_mhz", in_mhz(*hz));
    if (const ClockRange range = clock_range(domain.folder); range.high_hz > 0)
      add("clock_range_mhz", in_mhz(range.low_hz) + "-" + in_mhz(range.high_hz));
  }
  return facts;
}

std::vector<std::string> Devfreq::warnings(bool with_gpu) const {
  std::vector<std::string> warnings;
  for (const Domain& domain : domains_) {
    const std::string governor = sysfs_text(domain.folder + "/governor");
    const auto [low, high] = clock_range(domain.folder);
    const bool is_pinned = high > 0 && low >= high;
    if ((domain.is_gpu && !with_gpu) || is_steady_governor(governor) || is_pinned) continue;
    warnings.push_back(fmt::format(
        "the {}'s governor is {}{}, so times may be slow or vary; to hold the clock, write "
        "'performance' to {}/governor",
        domain.is_gpu ? "GPU" : "memory", governor,
        high > 0 ? fmt::format(" ({} to {} MHz)", in_mhz(low), in_mhz(high)) : "", domain.folder));
  }
  return warnings;
}

bool Devfreq::limit_has_fallen() {
  bool fallen = false;
  for (Domain& domain : domains_) {
    const int64_t limit = clock_range(domain.folder).high_hz;
    domain.highest_limit_hz = std::max(domain.highest_limit_hz, limit);
    fallen = fallen || (limit > 0 && limit < domain.highest_limit_hz);
  }
  return fallen;
}

}  // namespace lwstune::internal::inline boards
