#include "tuner/case/warm_start.h"

#include "lwstune/lookup.h"
#include "runtime/database/json_fields.h"
#include "runtime/database/similarity.h"

namespace lwstune::internal::inline tuner {
namespace {

std::vector<int64_t> values_in(const Params& sizes) {
  std::vector<int64_t> values;
  values.reserve(sizes.size());
  for (const auto& [name, size] : sizes) values.push_back(size);
  return values;
}

}  // namespace

std::vector<LaunchConfig> warm_start_for(const Json& document, const DeviceId& device,
                                         const std::string& config_id, const std::string& name,
                                         const Params& sizes) {
  // More than a search tries, since some will not be candidates of this case.
  constexpr size_t kMost = 12;
  // Ids sort by op, layout and type, so the similar ones are near. This bounds the cost for each
  // case.
  constexpr int kNeighbours = 1000;
  const CaseProfile profile(config_id);
  const auto distance_to = [&](const std::string& id, const Json& entry) -> std::optional<double> {
    if (id == config_id) return 0;
    if (name.empty()) return profile.distance_to(id);
    const Params others = integers_of(entry, "sizes");
    const auto have_one_name = [](auto& a, auto& b) { return a.first == b.first; };
    if (!std::ranges::equal(others, sizes, have_one_name) || kernel_config_id(name, others) != id)
      return std::nullopt;
    return distance_between(values_in(sizes), values_in(others));
  };
  std::vector<std::pair<double, LaunchConfig>> near;
  for (const Json& record : document["devices"]) {
    if (!same_hardware(device_from(record).value_or(DeviceId{}), device)) continue;
    const auto& entries = record["entries"].get_ref<const Json::object_t&>();
    auto at = entries.lower_bound(config_id);
    for (int step = 0; step < kNeighbours && at != entries.begin(); ++step) --at;
    for (int step = 0; step < 2 * kNeighbours && at != entries.end(); ++step, ++at) {
      const std::optional<double> distance = distance_to(at->first, at->second);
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
