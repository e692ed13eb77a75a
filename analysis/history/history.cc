#include "analysis/history/history.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "analysis/history/changes.h"
#include "analysis/history/commits.h"
#include "analysis/history/machines.h"
#include "analysis/history/order.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

Json run_json(const HistoryRun& run) {
  return {{"file", run.file}, {"date", run.date}, {"commit", run.commit}};
}

Json change_json(const DeviceHistory& history, const HistorySeries& series,
                 const HistoryChange& change) {
  Json value = run_json(history.runs[change.run]);
  value.update({{"benchmark", series.name},
                {"run", change.run},
                {"previous_run", change.last_run},
                {"previous_commit", history.runs[change.last_run].commit},
                {"direction", change.direction()},
                {"before_ns", change.before_ns},
                {"after_ns", change.after_ns},
                {"ratio", change.ratio()},
                {"processor_changed", change.has_other_processor},
                {"notes", change.notes}});
  return value;
}

}  // namespace

void HistoryBuilder::add(const Results& results, const std::string& file) {
  for (const auto& [field, value] : results.context) fields_.insert(field);
  const std::string commit(
      trimmed(results.fact(options_.commit_field.value_or(commit_field_of(results)))));
  HistoryRun added{file, results.fact("date"), commit, results.context};
  check_can_be_ordered(added, options_.order);
  DeviceRuns& pile = by_device_[series_name(results)];
  const auto run = static_cast<uint32_t>(pile.runs.size());
  pile.runs.push_back(std::move(added));
  for (const Benchmark& benchmark : results.benchmarks) {
    if (benchmark.state == Benchmark::State::kFailed)
      pile.runs.back().failed.push_back(benchmark.name);
    if (benchmark.state != Benchmark::State::kTimed) continue;
    HistorySeries& series = pile.series[benchmark.name];
    series.role = benchmark.role;
    const uint32_t launch = launches_.try_emplace(benchmark.launch, launches_.size()).first->second;
    series.points.push_back({run, launch, static_cast<float>(benchmark.typical_ns()),
                             static_cast<float>(benchmark.bytes.value_or(0))});
  }
}

std::string HistoryBuilder::series_name(const Results& results) const {
  const std::string name =
      options_.series_by ? name_by_fields(results, *options_.series_by) : machine_name(results);
  return name + (results.fact("cache_state") == "cold" ? ", cold caches" : "");
}

std::vector<DeviceHistory> HistoryBuilder::finish() && {
  check_fields(options_, fields_);
  std::vector<DeviceHistory> devices;
  for (auto& [device, pile] : by_device_) {
    DeviceHistory& history = devices.emplace_back(DeviceHistory{device, std::move(pile.runs)});
    for (auto& [name, series] : pile.series)
      history.series.emplace_back(std::move(series)).name = name;
  }
  if (devices.empty()) return devices;
  check_series(devices, options_, warn_);
  put_in_order(devices, options_.order, warn_);
  for (DeviceHistory& history : devices) {
    check_programs(history, warn_);
    find_changes(history, options_.threshold);
    if (const HistoryRun& last = history.runs.back(); !last.failed.empty()) {
      warn_(fmt::format("{} failed in the last run, {}, such as '{}'",
                        counted(last.failed.size(), "benchmark", "benchmarks"), last.file,
                        last.failed.front()));
    }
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

std::vector<DeviceHistory> load_history(const std::string& folder, const HistoryOptions& options,
                                        const Warn& warn) {
  HistoryBuilder builder(options, warn);
  for (const std::string& file : files_under(folder, {".json", ".gz"})) {
    const Status status = to_status([&] { builder.add(load_results(file), file); });
    if (!status.ok()) warn("passed over " + status.message());
  }
  std::vector<DeviceHistory> devices = std::move(builder).finish();
  if (devices.empty()) reject("{}: there are no results in it", folder);
  return devices;
}

std::string history_json(const std::vector<DeviceHistory>& devices) {
  Json list = Json::array();
  for (const DeviceHistory& history : devices) {
    Json runs = Json::array();
    for (const HistoryRun& run : history.runs) runs.push_back(run_json(run));
    Json steps = Json::array();
    Json creeps = Json::array();
    for (const HistorySeries& series : history.series) {
      for (const HistoryChange& step : series.steps)
        steps.push_back(change_json(history, series, step));
      for (const HistoryChange& creep : series.creeps)
        creeps.push_back(change_json(history, series, creep));
    }
    list.push_back({{"device", history.device},
                    {"benchmarks", history.series.size()},
                    {"runs", runs},
                    {"steps", steps},
                    {"creeps", creeps}});
  }
  return pretty_json({{"devices", list}});
}

}  // namespace lwstune::internal::inline analysis
