#include "formats/tuners/t4_writer.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/version.h"
#include "formats/landscape/landscape.h"
#include "runtime/database/json_fields.h"

namespace lwstune::internal::inline formats {
namespace {

// No more digits than a measurement has.
double to_six_digits(double value) { return parse_number(fmt::format("{:.6g}", value)); }

Json result_of(const LaunchConfig& config, const TrialRecord& trial, const SearchProgress& search) {
  Json result{{"configuration", configuration_of(config, search)},
              {"correctness", trial.is_checked ? 1 : 0},
              {"invalidity", invalidity_of(trial)},
              {"measurements", Json::array()},
              {"objectives", {"time"}},
              {"search_seconds", to_six_digits(trial.seconds)},
              {"times", {{"runtimes", Json::array()}}}};
  Json& times = result["times"];
  // The schema has the first name, and Kernel Tuner writes the second.
  if (const std::optional<double> seconds = search.build_seconds_of(config))
    times["compilation_time"] = times["compilation"] = to_six_digits(1e3 * *seconds);
  if (const std::optional<double> ns = search.time_ns_of(trial)) {
    const double ms = to_six_digits(1e-6 * *ns);
    times["runtimes"].push_back(ms);
    result["measurements"].push_back({{"name", "time"}, {"unit", "ms"}, {"value", ms}});
  }
  if (!trial.reason.empty()) result["reason"] = trial.reason;
  return result;
}

}  // namespace

const char* invalidity_of(const TrialRecord& trial) {
  const Fault fault = trial.fault;
  if (fault == Fault::kNone) return trial.is_checked ? "correct" : "unchecked";
  if (fault == Fault::kBuild) return "compile";
  if (fault == Fault::kHang) return "timeout";
  return is_bad_output(fault) ? "correctness" : "runtime";
}

Json configuration_of(const LaunchConfig& config, const SearchProgress& search) {
  Json configuration = Json::object();
  if (search.has_variants) configuration["variant"] = config.variant;
  if (search.searches_local_size) {
    const auto [x, y, z] = config.lws.value_or(LocalSize{});
    configuration.update({{"lws_x", x}, {"lws_y", y}, {"lws_z", z}});
  }
  for (const auto& [name, value] : shown_params(config)) {
    const std::string key = configuration.contains(name) ? kParameterPrefix + name : name;
    configuration[key] = to_json(value);
  }
  return configuration;
}

std::string format_t4(const SearchProgress& search, const Case& tuned, const DeviceId& device) {
  const Json metadata{
      {"autotuner", "lwstune"},
      {"autotuner_version", version_text()},
      {"bytes", tuned.work.bytes},
      {"candidates", search.candidates},
      {"case_hash", tuned.case_hash},
      {"compute_api", device.backend == "opencl" ? "OpenCL" : "CPU"},
      {"compute_units", device.compute_units},
      {"config_id", tuned.config_id},
      {"device", device.name},
      {"driver", device.driver},
      {"flops", tuned.work.flops},
      {"source_hash", tuned.source_hash(device.backend)},
      {"timestamp", fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr)))},
      {"timeunit", "milliseconds"}};
  std::string text = fmt::format("{{\"schema_version\":\"1.0.0\",\n\"metadata\":{},\n\"results\":[",
                                 compact_json(metadata));
  for (const auto& [config, trial] : search.trials_in_order()) {
    // T4 has no word for a candidate that an earlier run timed, and this one had no time to check.
    if (trial.ok() && !trial.is_checked) continue;
    text += text.ends_with('[') ? "\n" : ",\n";
    text += compact_json(result_of(config, trial, search));
  }
  return text + "\n]}\n";
}

}  // namespace lwstune::internal::inline formats
