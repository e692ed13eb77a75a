#include "bench/history/machines.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "bench/history/levels.h"

namespace lwstune::internal {
namespace {

void check_fields(const std::vector<DeviceHistory>& devices,
                  const std::vector<std::string>& fields) {
  std::set<std::string> known;
  for (const DeviceHistory& history : devices) {
    for (const HistoryRun& run : history.runs) {
      for (const auto& [field, value] : run.context) known.insert(field);
    }
  }
  for (const std::string& field : fields) {
    if (known.contains(field)) continue;
    reject("--series-by: no run has '{}' in its context. They have: {}", field,
           join(std::vector(known.begin(), known.end()), ", "));
  }
}

}  // namespace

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
  if (options.series_by) check_fields(devices, *options.series_by);
  size_t runs = 0;
  size_t in_short_series = 0;
  bool by_device = !options.series_by;
  for (const DeviceHistory& history : devices) {
    runs += history.runs.size();
    if (history.runs.size() < kFewestForAChange) in_short_series += history.runs.size();
    by_device = by_device && history.runs.front().context.contains("device_name");
  }
  const bool all_alone = runs == devices.size();
  // A few runs on each of several devices are a young history, and not a fault.
  const bool too_fine =
      by_device ? all_alone && runs >= kFewestForAChange : all_alone || 2 * in_short_series > runs;
  if (devices.size() < 2 || !too_fine) return;
  warn(fmt::format(
      "the {} runs fall into {} series, such as '{}' and '{}', so {}, and a step needs {}. If they "
      "are from machines of one kind, as hosted runners with changing host names are, join them "
      "with --series-by none, or name the fields that tell machines apart: --series-by FIELD,...",
      runs, devices.size(), devices[0].device, devices[1].device,
      all_alone ? "every series has one run" : "most are in series of a few runs",
      kFewestForAChange));
}

}  // namespace lwstune::internal
