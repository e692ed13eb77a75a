#include "boards/host/sysfs_host.h"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "boards/host/core_choice.h"

namespace lwstune::internal {
namespace {

// A board that has not cooled by this step in this time is as cool as it gets.
constexpr double kCoolingStepCelsius = 0.5;
constexpr double kCoolingSeconds = 120;
// Above that lowest temperature, so that the next case does not wait for it again.
constexpr double kCoolingMarginCelsius = 3;

// Sensors that are not wired up give values such as -273 or 0.
bool is_temperature(std::optional<int64_t> millidegrees) {
  return millidegrees > -60000 && millidegrees < 200000 && millidegrees != 0;
}

// A fan is a cooling device too, but slows nothing.
bool lowers_a_clock(const std::string& type) {
  const std::string name = lowercase(type);
  return std::ranges::any_of(std::array{"freq", "processor", "powerclamp", "idle", "gpu"},
                             [&](const char* part) { return name.find(part) != name.npos; }) &&
         name.find("fan") == name.npos;
}

}  // namespace

SysfsHost::SysfsHost(HostOptions options)
    : options_(std::move(options)), big_(big_cores(options_.sysfs)) {
  // A container may have no /sys, but a folder that the user names must be there.
  if (std::error_code error; options_.sysfs != HostOptions().sysfs &&
                             !std::filesystem::is_directory(options_.sysfs, error)) {
    reject("--sysfs: {}: there is no such folder", options_.sysfs);
  }
  const Cores allowed = allowed_cores();
  cores_ = in_context("--cores", [&] { return choose_cores(options_.cores, big_, allowed); });
  if (cores_ != allowed) pin_to(cores_);

  const std::string thermal = options_.sysfs + "/class/thermal";
  for (const std::string& zone : sysfs_numbered(thermal, "thermal_zone")) {
    sensors_.push_back(zone + "/temp");
    int64_t passive = 0;
    for (int trip = 0;; ++trip) {
      const std::string point = fmt::format("{}/trip_point_{}", zone, trip);
      const std::string type = sysfs_text(point + "_type");
      if (type.empty()) break;
      // Of two passive trips, the lower only wakes the governor.
      const std::optional<int64_t> at = sysfs_number(point + "_temp");
      if (type == "passive" && is_temperature(at)) passive = std::max(passive, *at);
    }
    if (passive > 0) passive_trips_.emplace_back(sensors_.back(), passive);
  }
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

std::optional<double> SysfsHost::temperature() const {
  std::optional<int64_t> hottest;
  for (const std::string& sensor : sensors_) {
    if (const auto reading = sysfs_number(sensor); is_temperature(reading)) {
      hottest = std::max(hottest, reading);
    }
  }
  return hottest ? std::optional(static_cast<double>(*hottest) / 1000) : std::nullopt;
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
  return notes;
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
  const auto is_tripped = [](const auto& trip) { return sysfs_number(trip.first) >= trip.second; };
  return new_events || clock_limit < highest_clock_limit_ ||
         std::ranges::any_of(cooling_states_, is_on) ||
         std::ranges::any_of(passive_trips_, is_tripped) ||
         (options_.max_temperature > 0 && temperature() > options_.max_temperature);
}

void SysfsHost::cool_down(const std::function<void(const std::string&)>& warn,
                          const std::function<bool()>& stop) {
  if (options_.max_temperature <= 0) return;
  const double limit = std::max(options_.max_temperature, coolest_reachable_);
  double now = temperature().value_or(0);
  if (now <= limit) return;
  warn(fmt::format("it is {:.1f} C; waiting for {:.1f} C", now, limit));
  double lowest = now;
  for (Deadline patience(kCoolingSeconds); now > limit && !(stop && stop());) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    now = temperature().value_or(0);
    if (now <= lowest - kCoolingStepCelsius) {
      lowest = now;
      patience = Deadline(kCoolingSeconds);
    }
    if (patience.passed()) {
      coolest_reachable_ = now + kCoolingMarginCelsius;
      return warn(fmt::format("it stays at {:.1f} C; going on, with the samples flagged", now));
    }
  }
}

}  // namespace lwstune::internal
