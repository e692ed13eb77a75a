#include "boards/host/sysfs_host.h"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "boards/host/core_choice.h"
#include "boards/host/names.h"

namespace lwstune::internal::inline boards {
namespace {

// A board that has not cooled by this step in this time is as cool as it gets.
constexpr double kCoolingStepCelsius = 0.5;
constexpr double kCoolingSeconds = 120;
// Above that lowest temperature, so that the next case does not wait for it again.
constexpr double kCoolingMarginCelsius = 3;

// A fan is a cooling device too, but slows nothing.
bool lowers_a_clock(const std::string& type) {
  const std::string name = lowercase(type);
  return contains_any(name, {"freq", "processor", "powerclamp", "idle", "gpu"}) &&
         !contains_any(name, {"fan"});
}

}  // namespace

SysfsHost::SysfsHost(HostOptions options)
    : options_(std::move(options)),
      big_(big_cores(options_.sysfs)),
      devfreq_(options_.sysfs),
      firmware_(options_.sysfs),
      zones_(options_.sysfs) {
  // A container may have no /sys, but a folder that the user names must be there.
  if (std::error_code error; options_.sysfs != HostOptions().sysfs &&
                             !std::filesystem::is_directory(options_.sysfs, error)) {
    reject("--sysfs: {}: there is no such folder", options_.sysfs);
  }
  const Cores allowed = allowed_cores();
  cores_ = in_context("--cores", [&] { return choose_cores(options_.cores, big_, allowed); });
  if (cores_ != allowed) pin_to(cores_);

  const std::string thermal = options_.sysfs + "/class/thermal";
  for (const std::string& device : sysfs_numbered(thermal, "cooling_device")) {
    if (lowers_a_clock(sysfs_text(device + "/type")))
      cooling_states_.push_back(device + "/cur_state");
  }
  throttled();
}

std::string SysfsHost::governor() const {
  std::set<std::string> names;
  for (const int core : cores_) {
    names.insert(sysfs_text(core_folder(options_.sysfs, core) + "/cpufreq/scaling_governor"));
  }
  names.erase("");
  return join(std::vector(names.begin(), names.end()), "+");
}

std::vector<std::string> SysfsHost::notes() const {
  std::vector<std::string> notes;
  if (mixes_cores()) {
    notes.push_back(fmt::format("running on cores {}; the big ones are {} (see --cores)",
                                format_cores(cores_), format_cores(big_)));
  }
  if (options_.max_temperature > 0 && !temperature()) {
    notes.emplace_back("this machine gives no temperature, so --max-temp does nothing");
  }
  if (const auto names = zones_.passed_over(); options_.max_temperature > 0 && !names.empty()) {
    notes.push_back("--max-temp leaves out sensors that give a fixed value: " + join(names, ", "));
  }
  return notes;
}

std::vector<std::string> SysfsHost::warnings(bool uses_gpu) const {
  std::vector<std::string> warnings = devfreq_.warnings(uses_gpu);
  const auto is_steady = [&](int core) {
    const std::string folder = core_folder(options_.sysfs, core) + "/cpufreq";
    const std::optional<int64_t> low = sysfs_number(folder + "/scaling_min_freq");
    return is_steady_governor(sysfs_text(folder + "/scaling_governor")) ||
           (low && low == sysfs_number(folder + "/scaling_max_freq"));
  };
  if (!std::ranges::all_of(cores_, is_steady)) {
    warnings.push_back(fmt::format(
        "the CPU's governor is {}, so times may be slow or vary; to hold the clock, write "
        "'performance' to {}/devices/system/cpu/cpu*/cpufreq/scaling_governor",
        governor(), options_.sysfs));
  }
  if (const std::optional<std::string> warning = firmware_.warning()) warnings.push_back(*warning);
  return warnings;
}

int64_t SysfsHost::sum_over_cores(const char* file) const {
  int64_t sum = 0;
  for (const int core : cores_) {
    sum += sysfs_number(core_folder(options_.sysfs, core) + file).value_or(0);
  }
  return sum;
}

bool SysfsHost::throttled() {
  const int64_t events = sum_over_cores("/thermal_throttle/core_throttle_count");
  const bool new_events = std::exchange(throttle_events_, events) < events;
  // A limit that was low from the start is the user's own setting.
  const int64_t clock_limit = sum_over_cores("/cpufreq/scaling_max_freq");
  highest_clock_limit_ = std::max(highest_clock_limit_, clock_limit);
  const auto is_on = [](const std::string& state) { return sysfs_number(state) > 0; };
  // These keep what they have seen, so each is asked every time.
  const bool by_firmware = firmware_.throttled();
  const bool by_devfreq = devfreq_.limit_has_fallen();
  return new_events || by_firmware || by_devfreq || clock_limit < highest_clock_limit_ ||
         std::ranges::any_of(cooling_states_, is_on) || zones_.past_passive_trip() ||
         (options_.max_temperature > 0 && temperature() > options_.max_temperature);
}

void SysfsHost::cool_down(const Warn& warn, const std::function<bool()>& stop) {
  if (options_.max_temperature <= 0) return;
  const double limit = std::max(options_.max_temperature, coolest_reachable_);
  double now = temperature().value_or(0);
  if (now <= limit) return;
  warn(fmt::format("it is {:.1f} C; waiting for {:.1f} C", now, limit));
  double lowest = now;
  zones_.begin_watch();
  for (Deadline patience(kCoolingSeconds); now > limit && !(stop && stop());) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    zones_.watch();
    now = temperature().value_or(0);
    if (now <= lowest - kCoolingStepCelsius) {
      lowest = now;
      patience = Deadline(kCoolingSeconds);
    }
    if (!patience.passed()) continue;
    const std::vector<std::string> stuck = zones_.pass_over_stuck(limit);
    if (stuck.empty()) {
      coolest_reachable_ = now + kCoolingMarginCelsius;
      return warn(fmt::format("it stays at {:.1f} C; going on, with the samples flagged", now));
    }
    warn("leaving out sensors whose value never changes: " + join(stuck, ", "));
    // The others may still be cooling, unseen behind those.
    lowest = now = temperature().value_or(0);
    patience = Deadline(kCoolingSeconds);
  }
}

}  // namespace lwstune::internal::inline boards
