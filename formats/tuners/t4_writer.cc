#include "formats/tuners/t4_writer.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/version.h"
#include "formats/landscape/landscape.h"

namespace lwstune::internal::inline formats {
namespace {

const char* invalidity_of(const RecordedTrial& trial) {
  const Fault fault = trial.fault;
  if (fault == Fault::kNone) return trial.is_checked ? "correct" : "unchecked";
  if (fault == Fault::kBuild) return "compile";
  if (fault == Fault::kHang) return "timeout";
  return Trial{fault}.gave_bad_output() ? "correctness" : "runtime";
}

// No more digits than a measurement has.
double to_six_digits(double value) { return parse_number(fmt::format("{:.6g}", value)); }

// With only what is tuned, so that it is a configuration of the T1 problem that the case came from.
Json configuration_of(const LaunchConfig& config, const Recording& recording, const Case& tuned) {
  Json configuration = Json::object();
  if (recording.has_variants) configuration["variant"] = config.variant;
  if (recording.searches_local_size) {
    const auto [x, y, z] = config.lws.value_or(LocalSize{});
    configuration.update({{"lws_x", x}, {"lws_y", y}, {"lws_z", z}});
  }
  for (const auto& [name, value] : tuned.values_of(config)) {
    const std::string key = configuration.contains(name) ? kParameterPrefix + name : name;
    configuration[key] = std::visit([](const auto& one) { return Json(one); }, value);
  }
  return configuration;
}

Json result_of(const RecordedTrial& trial, Json configuration) {
  Json result{{"configuration", std::move(configuration)},
              {"correctness", trial.is_checked ? 1 : 0},
              {"invalidity", invalidity_of(trial)},
              {"measurements", Json::array()},
              {"objectives", {"time"}},
              {"search_seconds", to_six_digits(trial.seconds)},
              {"times", {{"runtimes", Json::array()}}}};
  Json& times = result["times"];
  // The schema has the first name, and Kernel Tuner writes the second.
  if (trial.build_ms)
    times["compilation_time"] = times["compilation"] = to_six_digits(*trial.build_ms);
  if (trial.time_ms) {
    const double ms = to_six_digits(*trial.time_ms);
    times["runtimes"].push_back(ms);
    result["measurements"].push_back({{"name", "time"}, {"unit", "ms"}, {"value", ms}});
  }
  if (!trial.reason.empty()) result["reason"] = trial.reason;
  return result;
}

}  // namespace

std::string format_t4(const Recording& recording, const Case& tuned, const DeviceId& device) {
  const Json metadata{
      {"autotuner", "lwstune"},
      {"autotuner_version", version_text()},
      {"bytes", tuned.work().bytes},
      {"candidates", recording.candidates},
      {"case_hash", tuned.case_hash()},
      {"compute_api", device.backend == "opencl" ? "OpenCL" : "CPU"},
      {"compute_units", device.compute_units},
      {"config_id", tuned.config_id},
      {"device", device.name},
      {"driver", device.driver},
      {"flops", tuned.work().flops},
      {"source_hash", tuned.source_hash(device.backend)},
      {"timestamp", fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr)))},
      {"timeunit", "milliseconds"}};
  std::string text = fmt::format("{{\"schema_version\":\"1.0.0\",\n\"metadata\":{},\n\"results\":[",
                                 compact_json(metadata));
  for (const RecordedTrial& trial : recording.trials) {
    text += &trial == &recording.trials.front() ? "\n" : ",\n";
    text += compact_json(result_of(trial, configuration_of(trial.config, recording, tuned)));
  }
  return text + "\n]}\n";
}

}  // namespace lwstune::internal::inline formats
