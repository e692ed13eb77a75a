#include "analysis/report/families.h"

#include <nlohmann/json.hpp>

#include <deque>

#include "analysis/report/search.h"
#include "base/error.h"
#include "runtime/database/document.h"
#include "runtime/database/record.h"
#include "runtime/database/selector.h"
#include "tuner/findings/family_times.h"
#include "tuner/findings/findings.h"

namespace lwstune::internal::inline analysis {
namespace {

constexpr size_t kSelectedPoints = 1500;

class FamilyMap {
 public:
  FamilyMap(const Json& record, const Json& family, std::string key)
      : record_(record), family_(family), key_(std::move(key)) {}

  void add(const std::string& config_id, const Entry& entry) {
    const SearchProgress& search =
        searches_.emplace_back(progress_from(find_search(record_, config_id, entry.origin)));
    searched_.push_back({entry.sizes, entry.weight, &search});
    Json point = Json::array({place_of(entry.config)});
    for (const auto& [name, size] : entry.sizes) point.push_back(size);
    tuned_.push_back(std::move(point));
  }

  // Null where there is nothing to choose.
  Json finish() {
    Json shown{
        {"name", member(family_, "name")}, {"sizes", member(family_, "sizes")}, {"tuned", tuned_}};
    for (const Json* stored : selectors_of(record_, text_of(family_, "name"))) {
      if (const std::optional<Selector> selector = selector_from(*stored);
          selector && selector->family == key_)
        std::ignore = to_status([&] { shown["selector"] = selector_json(*selector); });
    }
    const std::vector<SizeTimes> times = estimated_times(family_, searched_);
    const bool has_rivals = times.size() > 1 && std::ranges::any_of(times, [](auto& one) {
                              return one.times.size() > 1;
                            });
    if (!has_rivals && !shown.contains("selector")) return {};
    for (const size_t count : kShownBuildCounts) {
      if (has_rivals)
        shown["reach"].push_back({count, to_digits(best_subset(times, count).share, 3)});
    }
    shown["builds"] = builds_;
    return shown;
  }

 private:
  size_t place_of(const LaunchConfig& config) {
    const std::string label = to_string(build_of(config));
    const auto [at, is_new] = places_.emplace(label, builds_.size());
    if (is_new) builds_.push_back(label);
    return at->second;
  }

  Json selector_json(const Selector& selector) {
    const LoadedSelector loaded(selector, family_);
    SizeDraws draws(selector.covers, {}, 0);
    Json points = Json::array();
    KernelLaunch launch;
    for (size_t i = 0; i < kSelectedPoints; ++i) {
      const SizeValues sizes =
          (i % 4 == 0 ? draws.round() : draws.random()).value_or(selector.covers.listed()[0]);
      const std::optional<size_t> place = loaded.choose(sizes, launch);
      if (!place) continue;
      Json& point = points.emplace_back(sizes);
      point.insert(point.begin(), place_of(selector.choices[*place].config));
    }
    const SelectorQuality& quality = selector.quality;
    return {{"points", std::move(points)},   {"builds", selector.builds()},
            {"heldOut", quality.sizes},      {"share", quality.share},
            {"lowShare", quality.low_share}, {"leftOut", selector.left_out}};
  }

  const Json& record_;
  const Json& family_;
  std::string key_;
  std::deque<SearchProgress> searches_;
  std::vector<SearchedSize> searched_;
  Json tuned_ = Json::array();  // each is its build's place, and then its sizes
  std::vector<std::string> builds_;
  std::map<std::string, size_t> places_;
};

}  // namespace

Json families_in(const Json& document, const Json& record, const std::string& device) {
  std::map<std::string, FamilyMap> maps;
  for (const auto& item : record["entries"].items()) {
    const Json& family = family_of(document, item.value());
    const std::optional<Entry> entry = family.is_object() ? entry_from(item.value()) : std::nullopt;
    if (entry && !entry->sizes.empty() && entry->sizes.size() == member(family, "sizes").size())
      maps.try_emplace(entry->family, record, family, entry->family)
          .first->second.add(item.key(), *entry);
  }
  Json families = Json::array();
  for (auto& [key, map] : maps) {
    if (Json shown = map.finish(); !shown.is_null())
      families.emplace_back(std::move(shown))["device"] = device;
  }
  return families;
}

}  // namespace lwstune::internal::inline analysis
