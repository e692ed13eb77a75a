#include "tuner/case/warm_start.h"

#include "lwstune/lookup.h"
#include "runtime/database/json_fields.h"
#include "runtime/database/search.h"
#include "runtime/database/similarity.h"
#include "tuner/case/other_devices.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr size_t kSearchesToLearnFrom = 4;

// A size's winner alone says little. These were fast at all the nearest sizes, or best at the
// nearest. One that a size has not tried counts there as the default does.
std::vector<LaunchConfig> fastest_nearby(
    const std::vector<std::pair<double, const Json*>>& searches, size_t count) {
  std::map<LaunchConfig, std::pair<double, LaunchConfig>> by_setting;
  for (const auto& [distance, stored] : searches) {
    const SearchProgress search = progress_from(*stored);
    const double best = search.best_ratio();
    std::set<LaunchConfig> seen;
    for (const LaunchConfig& config : search.fastest(search.by_index ? 0 : SIZE_MAX)) {
      if (!seen.insert(setting_of(config)).second) continue;
      const double gain = best / search.trials.at(config).ratio - best;
      by_setting.try_emplace(setting_of(config), 0, config).first->second.first +=
          gain / (1 + distance);
    }
  }
  std::multimap<double, LaunchConfig, std::greater<>> ranked;
  for (auto& [setting, found] : by_setting) {
    if (found.first > 0) ranked.insert(std::move(found));
  }
  std::vector<LaunchConfig> fastest;
  for (auto at = ranked.begin(); at != ranked.end() && fastest.size() < count; ++at)
    fastest.push_back(at->second);
  return fastest;
}

}  // namespace

EarlierSearch as_earlier_search(const SearchProgress& search) {
  EarlierSearch trials;
  const double best = search.best_ratio();
  for (const auto& [config, trial] : search.trials)
    trials.push_back({config, trial.ok() ? best / trial.ratio : 0});
  std::ranges::stable_sort(trials, std::greater(), &EarlierTrial::speed);
  return trials;
}

std::vector<SimilarCase> similar_cases(const Json& record, const CaseIdentity& one) {
  // Ids sort by op, layout and type, so the similar ones are near. This bounds the cost for each
  // case.
  constexpr int kNeighbours = 1000;
  const CaseProfile profile(one.config_id);
  const auto distance_to = [&](const std::string& id, const Json& entry) -> std::optional<double> {
    if (id == one.config_id) return 0;
    if (one.name.empty()) return profile.distance_to(id);
    const Params others = integers_of(entry, "sizes");
    const auto have_one_name = [](auto& a, auto& b) { return a.first == b.first; };
    if (!std::ranges::equal(others, one.sizes, have_one_name) ||
        kernel_config_id(one.name, others) != id)
      return std::nullopt;
    return shape_distance(one.sizes, others);
  };
  std::vector<SimilarCase> cases;
  const auto& entries = record["entries"].get_ref<const Json::object_t&>();
  auto at = entries.lower_bound(one.config_id);
  for (int step = 0; step < kNeighbours && at != entries.begin(); ++step) --at;
  for (int step = 0; step < 2 * kNeighbours && at != entries.end(); ++step, ++at) {
    if (const std::optional<double> distance = distance_to(at->first, at->second))
      cases.push_back({*distance, at->first});
  }
  std::ranges::stable_sort(cases, {}, &SimilarCase::distance);
  return cases;
}

SearchStart warm_start_for(const Json& document, const DeviceId& device, const CaseIdentity& one,
                           const Origin& origin, bool learns_from_searches) {
  // More than a search tries, since some will not be candidates of this case.
  constexpr size_t kMost = 12;
  std::vector<std::pair<double, LaunchConfig>> near;
  std::vector<std::pair<double, const Json*>> searches;
  for (const Json& record : document["devices"]) {
    if (!same_hardware(device_from(record).value_or(DeviceId{}), device)) continue;
    for (const auto& [distance, config_id] : similar_cases(record, one)) {
      if (const auto config = config_from(record["entries"][config_id]))
        near.emplace_back(distance, *config);
      const Json& search = member(member(record, "searches"), config_id);
      if (config_id != one.config_id && learns_from_searches && search.is_object())
        searches.emplace_back(distance, &search);
    }
  }
  std::ranges::sort(near);
  std::vector<LaunchConfig> hints;
  for (size_t i = 0; i < std::min(near.size(), kMost); ++i) hints.push_back(near[i].second);
  std::ranges::stable_sort(searches, {}, [](const auto& found) { return found.first; });
  searches.resize(std::min(searches.size(), kSearchesToLearnFrom));
  const std::vector<LaunchConfig> fast = fastest_nearby(searches, kMost);
  // After the two nearest winners.
  hints.insert(hints.begin() + std::min<ptrdiff_t>(2, std::ssize(hints)), fast.begin(), fast.end());
  SearchStart start{.hints = std::move(hints), .is_of_one_family = !one.name.empty()};
  add_other_devices(document, device, one, origin, start);
  return start;
}

}  // namespace lwstune::internal::inline tuner
