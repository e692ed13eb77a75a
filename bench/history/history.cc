#include "bench/history/history.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "base/error.h"
#include "base/json.h"
#include "base/statistics.h"
#include "base/text.h"
#include "bench/history/dates.h"
#include "bench/history/steps.h"

namespace lwstune::internal {
namespace {

std::string commit_of(const Results& results) {
  for (const char* key : {"commit", "git_commit", "git_sha", "git_hash", "revision"}) {
    if (std::string commit = results.fact(key); !commit.empty()) return commit;
  }
  return "";
}

void put_in_order(DeviceHistory& history) {
  std::vector<uint32_t> order(history.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) {
    return std::tie(history.runs[i].seconds, history.runs[i].file);
  });
  std::vector<uint32_t> places(order.size());
  std::vector<HistoryRun> runs;
  for (const uint32_t i : order) {
    places[i] = runs.size();
    runs.push_back(std::move(history.runs[i]));
  }
  history.runs = std::move(runs);
  for (HistorySeries& series : history.series) {
    for (HistoryPoint& point : series.points) point.run = places[point.run];
    std::ranges::sort(series.points, {}, &HistoryPoint::run);
  }
}

std::vector<double> logs_of(const HistorySeries& series) {
  std::vector<double> logs;
  logs.reserve(series.points.size());
  for (const HistoryPoint& point : series.points) logs.push_back(std::log(point.ns));
  return logs;
}

void find_steps(DeviceHistory& history, double threshold) {
  std::vector<double> noises;
  noises.reserve(history.series.size());
  for (const HistorySeries& series : history.series) noises.push_back(noise_of(logs_of(series)));
  if (noises.empty()) return;
  const double usual = median(noises);
  for (size_t i = 0; i < noises.size(); ++i) {
    HistorySeries& series = history.series[i];
    // A short series may look quiet by luck, so the suite's noise counts as that of 30 more runs.
    const auto count = static_cast<double>(series.points.size());
    const double noise =
        std::max({noises[i], (count * noises[i] + 30 * usual) / (count + 30), 0.002});
    for (const LevelChange& change :
         find_level_changes(logs_of(series), noise, std::log1p(threshold))) {
      const HistoryPoint& last = series.points[change.at - 1];
      const HistoryPoint& first = series.points[change.at];
      HistoryStep& step = series.steps.emplace_back(
          HistoryStep{first.run, last.run, std::exp(change.before), std::exp(change.after)});
      if (series.role != Role::kCopy && first.launch != last.launch)
        step.notes.emplace_back("the launch changed");
      if (history.runs[first.run].driver != history.runs[last.run].driver) {
        step.notes.emplace_back("the driver changed");
      }
    }
  }
}

void note_machine_steps(DeviceHistory& history) {
  const auto case_of = [](const HistorySeries& series) { return split(series.name, "/").front(); };
  std::unordered_map<std::string_view, const HistorySeries*> copies;
  for (const HistorySeries& series : history.series) {
    if (series.role == Role::kCopy) copies[case_of(series)] = &series;
  }
  for (HistorySeries& series : history.series) {
    const auto copy = copies.find(case_of(series));
    if (series.role.value_or(Role::kCopy) == Role::kCopy || copy == copies.end()) continue;
    for (HistoryStep& step : series.steps) {
      const std::vector<HistoryStep>& steps = copy->second->steps;
      const auto same = std::ranges::lower_bound(steps, step.run, {}, &HistoryStep::run);
      if (same != steps.end() && same->run == step.run &&
          (same->after_ns > same->before_ns) == (step.after_ns > step.before_ns)) {
        step.notes.push_back(fmt::format("copy moved too, by {:+.0f}%, so look at the machine",
                                         100 * (same->after_ns / same->before_ns - 1)));
      }
    }
  }
}

}  // namespace

std::string series_device(const Results& results) {
  return results.device() + (results.fact("cache_state") == "cold" ? ", cold caches" : "");
}

void HistoryBuilder::add(const Results& results, const std::string& file) {
  const std::optional<double> seconds = parse_date(results.fact("date"));
  if (!seconds) {
    reject("{}: field 'date': '{}' is not a date such as 2024-05-17T09:30:00+02:00", file,
           results.fact("date"));
  }
  DeviceRuns& pile = by_device_[series_device(results)];
  const auto run = static_cast<uint32_t>(pile.runs.size());
  pile.runs.push_back(
      {file, results.fact("date"), commit_of(results), results.fact("device_driver"), *seconds});
  for (const Benchmark& benchmark : results.benchmarks) {
    if (benchmark.state != Benchmark::State::kTimed) continue;
    HistorySeries& series = pile.series[benchmark.name];
    series.role = benchmark.role;
    const uint32_t launch = launches_.try_emplace(benchmark.launch, launches_.size()).first->second;
    series.points.push_back({run, launch, benchmark.typical_ns()});
  }
}

std::vector<DeviceHistory> HistoryBuilder::finish(double threshold) && {
  std::vector<DeviceHistory> devices;
  for (auto& [device, pile] : by_device_) {
    DeviceHistory& history = devices.emplace_back(DeviceHistory{device, std::move(pile.runs)});
    for (auto& [name, series] : pile.series)
      history.series.emplace_back(std::move(series)).name = name;
    put_in_order(history);
    find_steps(history, threshold);
    note_machine_steps(history);
  }
  return devices;
}

std::vector<std::string> files_under(const std::string& folder,
                                     const std::vector<std::string>& endings) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    std::error_code dangling;
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file(dangling) &&
               std::ranges::count(endings, lowercase(at->path().extension().string())) > 0) {
      files.push_back(at->path());
    }
  }
  if (error) fail(StatusCode::kIoError, "{}: cannot list the folder: {}", folder, error.message());
  std::ranges::sort(files);
  return files;
}

std::vector<DeviceHistory> load_history(const std::string& folder, double threshold,
                                        const std::function<void(const std::string&)>& warn) {
  HistoryBuilder builder;
  for (const std::string& file : files_under(folder, {".json"})) {
    const Status status = to_status([&] { builder.add(load_results(file), file); });
    if (!status.ok()) warn("passed over " + status.message());
  }
  std::vector<DeviceHistory> devices = std::move(builder).finish(threshold);
  if (devices.empty()) reject("{}: there are no results in it", folder);
  return devices;
}

std::string history_json(const std::vector<DeviceHistory>& devices) {
  Json list = Json::array();
  for (const DeviceHistory& history : devices) {
    Json runs = Json::array();
    for (const HistoryRun& run : history.runs) {
      runs.push_back({{"file", run.file}, {"date", run.date}, {"commit", run.commit}});
    }
    Json steps = Json::array();
    for (const HistorySeries& series : history.series) {
      for (const HistoryStep& step : series.steps) {
        Json value = runs[step.run];
        value.update({{"benchmark", series.name},
                      {"run", step.run},
                      {"previous_commit", history.runs[step.last_run].commit},
                      {"direction", step.after_ns > step.before_ns ? "slower" : "faster"},
                      {"before_ns", step.before_ns},
                      {"after_ns", step.after_ns},
                      {"ratio", step.after_ns / step.before_ns},
                      {"notes", step.notes}});
        steps.push_back(std::move(value));
      }
    }
    list.push_back({{"device", history.device},
                    {"benchmarks", history.series.size()},
                    {"runs", runs},
                    {"steps", steps}});
  }
  return pretty_json({{"devices", list}});
}

}  // namespace lwstune::internal
