#include "analysis/history/machines.h"

#include <filesystem>
#include <set>

#include "analysis/history/levels.h"
#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {

void check_fields(const HistoryOptions& options, const std::set<std::string>& known) {
  const auto require_known = [&](const char* flag, const std::string& field) {
    if (known.empty() || known.contains(field)) return;
    reject("{}: no run has '{}' in its context. They have: {}", flag, field,
           join(std::vector(known.begin(), known.end()), ", "));
  };
  for (const std::string& field : options.series_by.value_or(std::vector<std::string>()))
    require_known("--series-by", field);
  if (options.commit_field) require_known("--commit-field", *options.commit_field);
}

std::string machine_name(const Results& results) {
  if (results.context.contains("device_name")) return results.device();
  // What projects add with --benchmark_context, where the host's name does not serve.
  for (const char* field : {"machine", "machine_name", "hostname", "host"}) {
    const std::string machine(trimmed(results.fact(field)));
    if (machine.empty()) continue;
    Results renamed{results.context};
    const std::string host = results.fact("host_name");
    renamed.context["host_name"] =
        host.empty() || host == machine ? machine : fmt::format("{} on {}", host, machine);
    return renamed.device();
  }
  return results.device();
}

std::string name_by_fields(const Results& results, const std::vector<std::string>& fields) {
  std::vector<std::string> parts;
  parts.reserve(fields.size());
  for (const std::string& field : fields) {
    const std::string value(trimmed(results.fact(field)));
    parts.push_back(value.empty() ? "no " + field : fmt::format("{}={}", field, value));
  }
  return parts.empty() ? "all runs" : join(parts, ", ");
}

void check_series(const std::vector<DeviceHistory>& devices, const HistoryOptions& options,
                  const Warn& warn) {
  size_t runs = 0;
  size_t in_short_series = 0;
  bool all_alone = true;
  bool by_device = !options.series_by;
  for (const DeviceHistory& history : devices) {
    runs += history.runs.size();
    // A job may write a file for each of its programs.
    size_t longest = 0;
    for (const HistorySeries& series : history.series)
      longest = std::max(longest, series.points.size());
    all_alone = all_alone && longest <= 1;
    if (longest < kFewestForAChange) in_short_series += history.runs.size();
    by_device = by_device && history.runs.front().context.contains("device_name");
  }
  // A few runs on each of several devices are a young history, and not a fault.
  const bool too_fine = by_device ? all_alone && devices.size() >= kFewestForAChange
                                  : all_alone || 2 * in_short_series > runs;
  if (devices.size() < 2 || !too_fine) return;
  warn(fmt::format(
      "the {} runs fall into {} series, such as '{}' and '{}', so {}, and a step needs {}. If they "
      "are from machines of one kind, as hosted runners with changing host names are, join them "
      "with --series-by {}, or name the fields that tell machines apart: --series-by FIELD,...",
      runs, devices.size(), devices[0].device, devices[1].device,
      all_alone ? "every series has one run of each benchmark" : "most are in series of a few runs",
      kFewestForAChange,
      devices[0].runs[0].context.contains("caches") ? "caches, which keeps processors apart"
                                                    : "none"));
}

void check_programs(const DeviceHistory& history, const Warn& warn) {
  std::vector<std::string> programs;
  programs.reserve(history.runs.size());
  for (const HistoryRun& run : history.runs)
    programs.push_back(std::filesystem::path(run.fact("executable")).filename());
  for (const HistorySeries& series : history.series) {
    // A program that was renamed does not come back.
    std::set<std::string_view> left;
    for (size_t i = 1; i < series.points.size(); ++i) {
      const std::string& before = programs[series.points[i - 1].run];
      const std::string& now = programs[series.points[i].run];
      if (before == now || before.empty() || now.empty()) continue;
      left.insert(before);
      if (!left.contains(now)) continue;
      return warn(
          fmt::format("both {} and {} have a benchmark '{}', so its times are mixed; add "
                      "'executable' to the fields of --series-by to keep them apart",
                      now, before, series.name));
    }
  }
}

}  // namespace lwstune::internal::inline analysis
