#include "analysis/history/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/history/commits.h"
#include "analysis/history/levels.h"
#include "base/statistics.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

// A short series may look quiet by luck, so the suite's noise counts as that of this many runs.
constexpr double kRunsOfSuiteNoise = 30;
constexpr double kLeastNoise = 0.002;
// A field has changed at a step if it held for this many runs on each side.
constexpr size_t kSteadyRuns = 3;

std::vector<double> logs_of(const HistorySeries& series) {
  std::vector<double> logs;
  logs.reserve(series.points.size());
  for (const HistoryPoint& point : series.points) logs.push_back(std::log(double{point.ns}));
  return logs;
}

void estimate_noise(DeviceHistory& history) {
  std::vector<double> noises;
  noises.reserve(history.series.size());
  for (const HistorySeries& series : history.series) noises.push_back(noise_of(logs_of(series)));
  if (noises.empty()) return;
  const double usual = median(noises);
  for (size_t i = 0; i < noises.size(); ++i) {
    const auto count = static_cast<double>(history.series[i].points.size());
    const double pooled =
        (count * noises[i] + kRunsOfSuiteNoise * usual) / (count + kRunsOfSuiteNoise);
    history.series[i].noise = std::max({noises[i], pooled, kLeastNoise});
  }
}

const HistoryPoint& point_at(const HistorySeries& series, size_t run) {
  return *std::ranges::lower_bound(series.points, run, {}, &HistoryPoint::run);
}

// Bytes that come from a rate and a time are not exact.
bool work_changed(const HistorySeries& series, const HistoryChange& change) {
  constexpr double kRounding = 0.02;
  const double before = point_at(series, change.last_run).bytes;
  const double after = point_at(series, change.run).bytes;
  return before > 0 && after > 0 && std::abs(after / before - 1) > kRounding;
}

// Hosted runners may change theirs in any run, so it need not have held for long.
void note_other_processor(const DeviceHistory& history, HistoryChange& change) {
  for (const char* field : kProcessorFields) {
    const std::string was = history.runs[change.last_run].fact(field);
    const std::string now = history.runs[change.run].fact(field);
    if (was.empty() || now.empty() || was == now) continue;
    change.notes.push_back(fmt::format("{}{} changed from {} to {}",
                                       std::exchange(change.has_other_processor, true)
                                           ? ""
                                           : "another processor, so look at the machine: ",
                                       field, was, now));
  }
}

// Any project may name its machine, compiler or options in a field of its own.
void note_changed_fields(const DeviceHistory& history, HistoryChange& change) {
  const HistoryRun& before = history.runs[change.last_run];
  const HistoryRun& after = history.runs[change.run];
  if (before.fact("device_driver") != after.fact("device_driver"))
    change.notes.emplace_back("the driver changed");
  const auto holds = [&](const std::string& field, size_t begin, size_t end) {
    for (size_t run = begin + 1; run < std::min(end, history.runs.size()); ++run) {
      if (history.runs[run].fact(field) != history.runs[begin].fact(field)) return false;
    }
    return true;
  };
  for (const auto& [field, value] : after.context) {
    if (field == "date" || field == "device_driver" || field == "temperature_c" ||
        is_commit_field(field) || value == after.commit ||
        std::ranges::count(kProcessorFields, field) > 0) {
      continue;
    }
    const std::string was = before.fact(field);
    if (was.empty() || was == value) continue;
    const size_t end_before = change.last_run + 1;
    if (holds(field, end_before - std::min(end_before, kSteadyRuns), end_before) &&
        holds(field, change.run, change.run + kSteadyRuns)) {
      change.notes.push_back(fmt::format("{} changed from {} to {}", field, was, value));
    }
  }
}

HistoryChange described(const DeviceHistory& history, const HistorySeries& series,
                        const LevelChange& found) {
  const HistoryPoint& last = series.points[found.last];
  const HistoryPoint& first = series.points[found.first];
  HistoryChange change{first.run, last.run, std::exp(found.before), std::exp(found.after)};
  if (series.role != Role::kCopy && first.launch != last.launch)
    change.notes.emplace_back("the launch changed");
  if (work_changed(series, change)) {
    change.notes.push_back(
        fmt::format("it moves {:.2f} times the bytes", first.bytes / last.bytes));
  }
  note_other_processor(history, change);
  note_changed_fields(history, change);
  return change;
}

// A copy speaks for the machine only while its own work is the same.
void note_moved_copy(std::vector<HistoryChange>& changes, const HistorySeries& copy,
                     const std::vector<HistoryChange>& of_copy) {
  for (HistoryChange& change : changes) {
    const auto same = std::ranges::upper_bound(of_copy, change.last_run, {}, &HistoryChange::run);
    if (same == of_copy.end() || same->last_run >= change.run ||
        (same->ratio() > 1) != (change.ratio() > 1) || work_changed(copy, *same)) {
      continue;
    }
    change.notes.push_back(fmt::format("copy moved too, by {:+.0f}%, so look at the machine",
                                       100 * (same->ratio() - 1)));
  }
}

void note_machine_changes(DeviceHistory& history) {
  const auto case_of = [](const HistorySeries& series) { return split(series.name, "/").front(); };
  std::unordered_map<std::string_view, const HistorySeries*> copies;
  for (const HistorySeries& series : history.series) {
    if (series.role == Role::kCopy) copies[case_of(series)] = &series;
  }
  for (HistorySeries& series : history.series) {
    const auto copy = copies.find(case_of(series));
    if (series.role.value_or(Role::kCopy) == Role::kCopy || copy == copies.end()) continue;
    note_moved_copy(series.steps, *copy->second, copy->second->steps);
    note_moved_copy(series.creeps, *copy->second, copy->second->creeps);
  }
}

}  // namespace

void find_changes(DeviceHistory& history, double threshold) {
  estimate_noise(history);
  for (HistorySeries& series : history.series) {
    for (const LevelChange& found :
         find_level_changes(logs_of(series), series.noise, std::log1p(threshold))) {
      (found.is_step() ? series.steps : series.creeps).push_back(described(history, series, found));
    }
  }
  note_machine_changes(history);
}

}  // namespace lwstune::internal::inline analysis
