#include "runtime/database/family_lookup.h"

#include "runtime/database/device_likeness.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/lookup_tables.h"

namespace lwstune::internal::inline runtime {
namespace {

// Each may cost some builds before a launch fits.
constexpr size_t kMostLenders = 4;

std::optional<FamilyOnDevice> family_in(const Database& database, const DeviceId& device,
                                        const std::set<const Json*>& forms) {
  const std::vector<DeviceTable>& tables = LookupAccess::tables(database).of(device);
  std::optional<FamilyOnDevice> found;
  std::pair<bool, std::string_view> newest;
  const auto consider = [&](const DeviceTable& table, const Json* family, std::string_view hash,
                            bool is_first, std::string_view date) {
    if (!forms.contains(family) || (found && std::pair(is_first, date) <= newest)) return;
    found = FamilyOnDevice{table.device, family, hash};
    newest = {is_first, date};
  };
  for (const DeviceTable& table : tables) {
    for (const auto& [config_id, winner] : table.winners)
      consider(table, winner.family, winner.source_hash, table.depth == 0, winner.date);
    for (const auto& selector : table.selectors)
      consider(table, &selector->family(), selector->origin().source_hash, false, "");
  }
  if (!found || !same_hardware(found->device, device)) return std::nullopt;
  for (const DeviceTable& table : tables) {
    for (const auto& [config_id, winner] : table.winners) {
      if (!forms.contains(winner.family) || winner.source_hash != found->source_hash) continue;
      found->config_ids.push_back(config_id);
      found->baseline_failed |= winner.baseline_failed && winner.family == found->family;
    }
  }
  std::ranges::sort(found->config_ids);
  Params any;
  for (const std::string size : member(*found->family, "sizes")) any[size] = 1;
  found->selector = LookupAccess::selector_for(
      database, found->device, kernel_config_id(text_of(*found->family, "name"), any),
      found->source_hash);
  return found;
}

int64_t likeness_of(const DeviceId& a, const DeviceId& b) {
  if (a.name == b.name) return INT64_MAX;
  const int64_t by_name = lwt_likeness(lwt_name_of(a.name.c_str()), lwt_name_of(b.name.c_str()));
  return by_name == 0 && a.vendor == b.vendor ? 1 : by_name;
}

}  // namespace

std::vector<const Json*> families_named(const Database& database, std::string_view name) {
  std::vector<const Json*> named;
  for (const Json& family : LookupAccess::tables(database).described) {
    if (text_of(family, "name") == name) named.push_back(&family);
  }
  return named;
}

FamilyHolders holders_of(const Database& database, const DeviceId& device,
                         const std::set<const Json*>& forms) {
  if (std::optional<FamilyOnDevice> own = family_in(database, device, forms))
    return {FamilyHolders::Kind::kThisDevice, {*std::move(own)}};
  std::vector<std::tuple<int64_t, double, const DeviceId*>> ranked;
  for (const Hardware& one : LookupAccess::tables(database).hardware) {
    const DeviceId& other = one.ids[0];
    if (other.backend == device.backend) {
      ranked.emplace_back(-likeness_of(device, other),
                          std::abs(static_cast<double>(device.compute_units) -
                                   static_cast<double>(other.compute_units)),
                          &other);
    }
  }
  std::ranges::stable_sort(
      ranked, {}, [](const auto& one) { return std::pair(std::get<0>(one), std::get<1>(one)); });
  FamilyHolders holders{FamilyHolders::Kind::kSimilarDevices};
  std::vector<FamilyOnDevice>& lenders = holders.devices;
  for (const auto& [unlikeness, gap, other] : ranked) {
    if (lenders.size() == kMostLenders || (unlikeness == 0 && !lenders.empty())) break;
    std::optional<FamilyOnDevice> held = family_in(database, *other, forms);
    if (!held) continue;
    if (unlikeness == 0) return {FamilyHolders::Kind::kUnrelatedDevice, {*std::move(held)}};
    // The same code may have been tuned with other options.
    if (lenders.empty() || held->source_hash == lenders[0].source_hash)
      lenders.push_back(*std::move(held));
  }
  return holders;
}

bool offer_candidates(const Database& database, const FamilyOnDevice& holder,
                      const std::string& config_id, const TakeCandidate& take) {
  if (std::ranges::binary_search(holder.config_ids, std::string_view(config_id))) {
    const AnswerDetails found =
        LookupAccess::best_for(database, holder.device, config_id, holder.source_hash);
    if (found.recipe != nullptr && found.family != nullptr &&
        take(*found.family, *found.answer.config))
      return true;
  }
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
