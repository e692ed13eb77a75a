#include "tuner/case/warm_start.h"

#include <nlohmann/json.hpp>

#include "runtime/database/similarity.h"

namespace lwstune::internal::inline tuner {

std::vector<LaunchConfig> warm_start_for(const Json& document, const DeviceId& device,
                                         const std::string& config_id) {
  // More than a search tries, since some will not be candidates of this case.
  constexpr size_t kMost = 12;
  // Ids sort by op, layout and type, so the similar ones are near. This bounds the cost for each
  // case.
  constexpr int kNeighbours = 1000;
  const CaseProfile profile(config_id);
  std::vector<std::pair<double, LaunchConfig>> near;
  for (const Json& record : document["devices"]) {
    if (!same_hardware(device_from(record).value_or(DeviceId{}), device)) continue;
    const auto& entries = record["entries"].get_ref<const Json::object_t&>();
    auto at = entries.lower_bound(config_id);
    for (int step = 0; step < kNeighbours && at != entries.begin(); ++step) --at;
    for (int step = 0; step < 2 * kNeighbours && at != entries.end(); ++step, ++at) {
      const std::optional<double> distance = profile.distance_to(at->first);
      std::optional<LaunchConfig> config = distance ? config_from(at->second) : std::nullopt;
      if (distance && config) near.emplace_back(*distance, *std::move(config));
    }
  }
  std::ranges::sort(near);
  std::vector<LaunchConfig> hints;
  for (size_t i = 0; i < std::min(near.size(), kMost); ++i) hints.push_back(near[i].second);
  return hints;
}

}  // namespace lwstune::internal::inline tuner
