#include "boards/host/thermal_zones.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/sysfs.h"
#include "base/text.h"
#include "boards/host/names.h"

namespace lwstune::internal::inline boards {
namespace {

constexpr int64_t kDegree = 1000;
// No part of a working board is at a round 100 C or more while all the others are this much cooler.
constexpr int64_t kImplausibleHeat = 100 * kDegree;
constexpr int64_t kImplausibleGap = 30 * kDegree;

// Sensors that are not wired up give values such as -273 or 0.
bool is_temperature(std::optional<int64_t> millidegrees) {
  return millidegrees > -60 * kDegree && millidegrees < 200 * kDegree && millidegrees != 0;
}

std::vector<int64_t> known_placeholders(const std::string& type) {
  // A Jetson's power chip has only alarms, at 120 and 140 C. Below those its driver makes up a
  // value, which depends on the release.
  if (contains_any(type, {"pmic"})) return {100 * kDegree, 50 * kDegree};
  // Qualcomm's clock limiter gives its threshold.
  if (contains_any(type, {"lmh-dcvs"})) return {75 * kDegree};
  return {};
}

// 0 where there is none. Of two, the lower only wakes the governor.
int64_t passive_trip_of(const std::string& folder) {
  int64_t passive = 0;
  for (int trip = 0;; ++trip) {
    const std::string point = fmt::format("{}/trip_point_{}", folder, trip);
    const std::string type = sysfs_text(point + "_type");
    if (type.empty()) return passive;
    const std::optional<int64_t> at = sysfs_number(point + "_temp");
    if (type == "passive" && is_temperature(at)) passive = std::max(passive, *at);
  }
}

}  // namespace

std::optional<int64_t> ThermalZones::Zone::raw() const {
  const std::optional<int64_t> reading = sysfs_number(file);
  return is_temperature(reading) ? reading : std::nullopt;
}

std::optional<int64_t> ThermalZones::Zone::measured() const {
  const std::optional<int64_t> reading = raw();
  return reading && std::ranges::count(placeholders, *reading) == 0 ? reading : std::nullopt;
}

ThermalZones::ThermalZones(const std::string& sysfs) {
  for (const std::string& folder : sysfs_numbered(sysfs + "/class/thermal", "thermal_zone")) {
    const std::string name = sysfs_text(folder + "/type");
    const std::string type = lowercase(name);
    // Qualcomm's kernels list a battery's volts and amperes among the zones.
    if (contains_any(type, {"vbat", "ibat"})) continue;
    zones_.push_back(
        {.name = name,
         .file = folder + "/temp",
         .may_be_processor = type.empty() || contains_any(type, {"cpu", "gpu", "soc", "core", "pkg",
                                                                 "package", "cluster", "tj-"}),
         .placeholders = known_placeholders(type),
         .passive_trip = passive_trip_of(folder)});
  }
  std::ranges::sort(zones_, {}, &Zone::file);
  pass_over_implausible();
}

void ThermalZones::pass_over_implausible() {
  std::vector<std::pair<Zone*, int64_t>> suspects;
  std::optional<int64_t> hottest_other;
  for (Zone& zone : zones_) {
    const std::optional<int64_t> reading = zone.measured();
    // Where a zone's placeholders are known, any other value is an alarm.
    if (reading >= kImplausibleHeat && *reading % kDegree == 0 && !zone.may_be_processor &&
        zone.placeholders.empty()) {
      suspects.emplace_back(&zone, *reading);
    } else {
      hottest_other = std::max(hottest_other, reading);
    }
  }
  for (const auto& [zone, reading] : suspects) {
    if (hottest_other && reading - *hottest_other >= kImplausibleGap)
      zone->placeholders.push_back(reading);
  }
}

std::optional<double> ThermalZones::hottest() const {
  std::optional<int64_t> hottest;
  for (const Zone& zone : zones_) hottest = std::max(hottest, zone.measured());
  return hottest ? std::optional(static_cast<double>(*hottest) / kDegree) : std::nullopt;
}

bool ThermalZones::past_passive_trip() const {
  return std::ranges::any_of(zones_, [](const Zone& zone) {
    return zone.passive_trip > 0 && zone.measured() >= zone.passive_trip;
  });
}

std::vector<std::string> ThermalZones::passed_over() const {
  std::vector<std::string> names;
  for (const Zone& zone : zones_) {
    if (zone.raw() && !zone.measured()) names.push_back(zone.name);
  }
  return names;
}

void ThermalZones::begin_watch() {
  for (Zone& zone : zones_) zone.unchanged = zone.measured();
}

void ThermalZones::watch() {
  for (Zone& zone : zones_) {
    if (zone.unchanged && zone.unchanged != zone.measured()) zone.unchanged.reset();
  }
}

std::vector<std::string> ThermalZones::pass_over_stuck(double celsius) {
  const auto is_stuck = [&](const Zone& zone) {
    return !zone.may_be_processor && zone.unchanged > celsius * kDegree;
  };
  const auto is_sound = [&](const Zone& zone) { return !is_stuck(zone) && zone.measured(); };
  if (std::ranges::none_of(zones_, is_sound)) return {};
  std::vector<std::string> names;
  for (Zone& zone : zones_) {
    if (!is_stuck(zone)) continue;
    zone.placeholders.push_back(*zone.unchanged);
    names.push_back(zone.name);
  }
  return names;
}

}  // namespace lwstune::internal::inline boards
