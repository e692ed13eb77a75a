#include "workloads/replay/recording.h"

namespace lwstune::internal::inline workloads {

Landscape landscape_of(const SearchProgress& search, RecordedCase about) {
  Landscape landscape;
  landscape.about = std::move(about);
  landscape.about.hash = search.origin.source_hash + search.origin.case_hash;
  landscape.about.candidates = search.candidates;
  std::map<std::string, std::map<std::string, int64_t>> numbers;
  for (const auto& [tried, trial] : search.trials_in_order()) {
    LaunchConfig& config =
        landscape.candidates.emplace_back(LaunchConfig{tried.variant, {}, tried.lws});
    for (const auto& [name, value] : shown_params(tried)) {
      std::map<std::string, int64_t>& known = numbers[name];
      const auto [text, number] = *known.try_emplace(value_text(value), known.size()).first;
      config.params[name] = number;
      landscape.labels[name].try_emplace(number, text);
    }
    const std::optional<double> ns = search.time_ns_of(trial);
    landscape.times_ms.push_back(ns ? std::optional(1e-6 * *ns) : std::nullopt);
    if (const std::optional<double> seconds = search.build_seconds_of(tried))
      landscape.builds_ms.push_back(1e3 * *seconds);
    landscape.seconds.push_back(trial.seconds);
    landscape.reasons.push_back(trial.reason);
  }
  return landscape;
}

}  // namespace lwstune::internal::inline workloads
