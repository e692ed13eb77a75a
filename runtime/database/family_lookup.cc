#include "runtime/database/family_lookup.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/lookup_access.h"

namespace lwstune::internal::inline runtime {
namespace {

// Each may cost some builds before a launch fits.
constexpr size_t kMostLenders = 4;

// Of the driver at hand, or else the one that tuned it last.
void choose_winners(const std::vector<DeviceTable>& tables, const DeviceId& device,
                    const std::set<const Json*>& forms, FamilyOnDevice& found) {
  using Rank = std::tuple<ptrdiff_t, bool, std::string_view>;
  std::map<std::string_view, std::vector<std::tuple<Rank, const Winner*, const DeviceTable*>>> all;
  for (const DeviceTable& table : tables) {
    if (!table.serves(device)) continue;
    for (const auto& [config_id, winner] : table.winners) {
      if (!forms.contains(winner.family) || !winner.kernel) continue;
      const Rank rank{-static_cast<ptrdiff_t>(table.depth),
                      !table.driver_changed(device, winner.version_hash), winner.date};
      all[config_id].emplace_back(rank, &winner, &table);
    }
  }
  std::set<const Json*> replaced;
  std::string_view newest;
  for (auto& [config_id, entries] : all) {
    std::ranges::stable_sort(entries, std::greater(), [](auto& one) { return std::get<0>(one); });
    const auto& [rank, best, table] = entries.front();
    found.winners.emplace(config_id, FamilyOnDevice::Tuned{best, !std::get<1>(rank)});
    if (best->date >= newest) {
      newest = best->date;
      found.device = table->device;
    }
    for (const auto& [other_rank, other, other_table] : entries) {
      if (other->family != best->family) replaced.insert(other->family);
    }
  }
  for (const auto& [config_id, tuned] : found.winners) {
    if (!replaced.contains(tuned.winner->family)) found.forms.insert(tuned.winner->family);
  }
  // Each has replaced another somewhere.
  if (found.forms.empty()) found.forms = replaced;
}

std::optional<FamilyOnDevice> family_in(const Database& database, const DeviceId& device,
                                        const std::set<const Json*>& forms) {
  FamilyOnDevice found{device};
  choose_winners(LookupAccess::tables(database).of(device), device, forms, found);
  if (found.winners.empty()) return std::nullopt;
  for (const Json* family : found.forms) {
    Params any;
    for (const std::string size : member(*family, "sizes")) any[size] = 1;
    const StoredSelector* selector = LookupAccess::selector_for(
        database, device.driver.empty() ? found.device : device,
        kernel_config_id(text_of(*family, "name"), any), text_of(*family, "source_hash"));
    if (selector != nullptr && &selector->family() == family) found.selector = selector;
  }
  return found;
}

}  // namespace

std::vector<const Json*> families_named(const Database& database, std::string_view name) {
  std::vector<const Json*> named;
  std::set<std::string> names;
  for (const Json& family : LookupAccess::tables(database).described) {
    if (*names.insert(text_of(family, "name")).first == name) named.push_back(&family);
  }
  if (named.empty()) {
    reject(
        "the database describes {}. For entries of 0.3.0 or earlier, run `lwstune tune` on the "
        "suite again, which needs no search",
        names.empty() ? "no kernel"
                      : "only " + join(std::vector(names.begin(), names.end()), ", "));
  }
  return named;
}

FamilyHolders holders_of(const Database& database, const DeviceId& device,
                         const std::set<const Json*>& forms) {
  if (std::optional<FamilyOnDevice> own = family_in(database, device, forms))
    return {FamilyHolders::Kind::kThisDevice, {*std::move(own)}};
  using Unlikeness = std::pair<int64_t, double>;
  std::multimap<Unlikeness, DeviceId> ranked;
  for (const Hardware& one : LookupAccess::tables(database).hardware) {
    DeviceId other = one.ids[0];
    other.driver.clear();
    const double gap =
        static_cast<double>(device.compute_units) - static_cast<double>(other.compute_units);
    if (other.backend == device.backend)
      ranked.emplace(Unlikeness(-likeness_of(device, other), std::abs(gap)), other);
  }
  FamilyHolders holders{FamilyHolders::Kind::kSimilarDevices};
  std::vector<FamilyOnDevice>& lenders = holders.devices;
  for (const auto& [unlikeness, other] : ranked) {
    const bool is_unrelated = unlikeness.first == 0;
    if (lenders.size() == kMostLenders || (is_unrelated && !lenders.empty())) break;
    std::optional<FamilyOnDevice> held = family_in(database, other, forms);
    if (!held) continue;
    if (is_unrelated) return {FamilyHolders::Kind::kUnrelatedDevice, {*std::move(held)}};
    // The same code may have been tuned with other options.
    if (lenders.empty() || held->forms == lenders[0].forms) lenders.push_back(*std::move(held));
  }
  return holders;
}

bool offer_candidates(const FamilyOnDevice& holder, const std::string& config_id,
                      const TakeCandidate& take) {
  if (const auto tuned = holder.winners.find(config_id);
      tuned != holder.winners.end() &&
      take(*tuned->second.winner->family, tuned->second.winner->config))
    return true;
  const StoredSelector* selector = holder.selector;
  StoredSelector::Sizes sizes;
  if (selector == nullptr || !selector->read_sizes(config_id, sizes)) return false;
  KernelLaunch launch;
  const auto accepts = [&](size_t choice) {
    return take(selector->family(), selector->loaded().formulas()[choice].choice());
  };
  return selector->loaded().choose(sizes, launch, accepts).has_value();
}

}  // namespace lwstune::internal::inline runtime
