#include "workloads/replay/recording.h"

namespace lwstune::internal::inline workloads {

Landscape landscape_of(const Recording& recording, const Case& tuned, const DeviceId& device) {
  Landscape landscape;
  const Work work = tuned.work();
  landscape.about = {.config_id = tuned.config_id,
                     .hash = tuned.source_hash(device.backend) + tuned.case_hash(),
                     .device = device.name,
                     .compute_units = static_cast<double>(device.compute_units),
                     .candidates = recording.candidates,
                     .flops = work.flops,
                     .bytes = work.bytes};
  // A place in a list may mean another value in each variant, so the values are numbered afresh.
  std::map<std::string, std::map<std::string, int64_t>> numbers;
  for (const RecordedTrial& trial : recording.trials) {
    LaunchConfig& config =
        landscape.candidates.emplace_back(LaunchConfig{trial.config.variant, {}, trial.config.lws});
    for (const auto& [name, value] : tuned.values_of(trial.config)) {
      std::map<std::string, int64_t>& known = numbers[name];
      const auto [text, number] = *known.try_emplace(value_text(value), known.size()).first;
      config.params[name] = number;
      landscape.labels[name].try_emplace(number, text);
    }
    landscape.times_ms.push_back(trial.time_ms);
    if (trial.build_ms) landscape.builds_ms.push_back(*trial.build_ms);
    landscape.seconds.push_back(trial.seconds);
    landscape.reasons.push_back(trial.reason);
  }
  return landscape;
}

}  // namespace lwstune::internal::inline workloads
