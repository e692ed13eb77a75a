#include "runtime/database/lookup_tables.h"

#include "backends/device_version.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/record.h"
#include "runtime/database/stored_recipe.h"

namespace lwstune::internal::inline runtime {
namespace {

// The default's time over the winner's, below which a distant winner is no better bet.
constexpr double kLeastTuningGain = 1.1;

bool is_near_default(const Json& entry) {
  const Json& tuned = member(entry, "time_ns");
  const Json& fallback = member(entry, "default_time_ns");
  return tuned.is_number() && fallback.is_number() &&
         fallback < kLeastTuningGain * tuned.get<double>();
}

void note_local_sizes(const LaunchConfig& config, const std::optional<Recipe>& recipe,
                      std::map<std::string, bool>& undescribed) {
  const std::vector<Recipe::Stage> only{{config.variant, {}, config.lws}};
  for (const Recipe::Stage& stage : recipe ? recipe->stages : only)
    undescribed.try_emplace(stage.kernel, true).first->second &= stage.local.has_value();
}

void add_winner(LookupTables& tables, DeviceTable& table, const std::string& config_id,
                const Json& entry, const Json& first_entry) {
  std::optional<LaunchConfig> config = config_from(entry);
  if (!config) return;
  Origin origin = origin_of(entry);
  std::optional<Recipe> recipe = recipe_in(entry, *config);
  if (recipe && recipe->config_id != config_id) recipe.reset();
  const Json& described = member(tables.described, text_of(entry, "family"));
  const Json* family = described.is_object() ? &described : nullptr;
  if (table.depth == 0 && family != nullptr) tables.families.push_back(family);
  if (const Json& newer = member(tables.described, text_of(first_entry, "family"));
      family != nullptr && &newer != family && newer.is_object() &&
      origin.source_hash == text_of(first_entry, "source_hash"))
    tables.displaced[family] = &newer;
  if (table.depth == 0 && family == nullptr && !origin.case_hash.empty())
    note_local_sizes(*config, recipe, tables.undescribed);
  if (!recipe && needs_recipe(entry)) return;

  const size_t version = hash_device_version(origin.device_version);
  if (version != 0 && table.present_version == nullptr)
    table.present_version = &device_version_hash(table.device);
  const bool is_of_other_source =
      table.depth > 0 && origin.source_hash != text_of(first_entry, "source_hash");
  std::unique_ptr<const LoadedKernel> kernel;
  if (recipe) {
    add_what_follows(*config, *recipe);
    kernel =
        std::make_unique<LoadedKernel>(*config, *std::move(recipe), family, origin.source_hash);
  }
  table.winners.emplace(
      config_id, Winner{*std::move(config), std::move(origin.source_hash),
                        std::move(origin.case_hash), text_of(entry, "date"), is_near_default(entry),
                        version, is_of_other_source, family, std::move(kernel)});
}

void add_record(LookupTables& tables, const Json& record) {
  const DeviceId device = device_from(record).value_or(DeviceId{});
  std::vector<DeviceTable> own;
  own.push_back({device, cluster_of(device), 0});
  const Json& entries = record["entries"];
  own[0].winners.reserve(entries.size());
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    add_winner(tables, own[0], entry.key(), *entry, *entry);
    size_t depth = 0;
    for (const Json& other : member(member(record, kOtherEntries), entry.key())) {
      if (++depth == own.size()) own.push_back({device, own[0].cluster, depth});
      add_winner(tables, own[depth], entry.key(), other, *entry);
    }
  }
  own[0].selectors = load_selectors(record, tables.described);
  if (!own[0].selectors.empty()) own[0].present_version = &device_version_hash(device);
  for (const auto& item : member(record, kSelectors).items()) {
    if (item.value().contains("removed")) own[0].removed_selectors.insert(item.key());
  }
  tables.has_selectors = tables.has_selectors || !own[0].selectors.empty();
  std::ranges::move(own, std::back_inserter(tables.devices));
}

}  // namespace

Database LookupAccess::from_document(const Json& document) {
  auto tables = std::make_shared<LookupTables>();
  static std::atomic<uint64_t> loads = 0;
  tables->serial = ++loads;
  tables->described = member(document, "families");
  for (const Json& record : document["devices"]) add_record(*tables, record);
  for (const DeviceTable& table : tables->devices) {
    for (const DeviceTable& other : tables->devices) {
      if (table.selectors.empty() || !same_hardware(table.device, other.device)) continue;
      for (const auto& [config_id, winner] : other.winners) {
        for (const auto& selector : table.selectors) selector->note_tuned(config_id);
      }
    }
  }
  // Its other entries are of sizes that the suite has dropped since.
  std::erase_if(tables->families, [&](const Json* family) {
    return tables->displaced.contains(family) &&
           !tables->displaced.contains(tables->displaced.at(family));
  });
  std::ranges::sort(tables->families);
  tables->families.erase(std::ranges::unique(tables->families).begin(), tables->families.end());
  std::ranges::stable_sort(tables->devices, {}, &DeviceTable::rank);
  Database database;
  database.tables_ = std::move(tables);
  return database;
}

}  // namespace lwstune::internal::inline runtime
