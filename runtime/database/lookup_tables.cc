#include "runtime/database/lookup_tables.h"

#include "backends/device_version.h"
#include "base/error.h"
#include "runtime/database/document.h"
#include "runtime/database/family_index.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/packed.h"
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

void add_winner(const Json& families, DeviceTable& table, const std::string& config_id,
                const Json& entry, const Json& first_entry) {
  std::optional<LaunchConfig> config = config_from(entry);
  if (!config) return;
  Origin origin = origin_of(entry);
  std::optional<Recipe> recipe = recipe_in(entry, *config);
  if (recipe && recipe->config_id != config_id) recipe.reset();
  if (!recipe && needs_recipe(entry)) return;

  const Json& described = member(families, text_of(entry, "family"));
  const Json* family = described.is_object() ? &described : nullptr;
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
                        member(entry, "baseline_failed") == true, version, is_of_other_source,
                        family, std::move(kernel)});
}

void add_record(const Json& families, const Json& record, std::vector<DeviceTable>& tables) {
  const DeviceId device = device_from(record).value_or(DeviceId{});
  std::vector<DeviceTable> own;
  own.push_back({device, cluster_of(device), 0});
  const Json& entries = member(record, "entries");
  own[0].winners.reserve(entries.size());
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    add_winner(families, own[0], entry.key(), *entry, *entry);
    size_t depth = 0;
    for (const Json& other : member(member(record, kOtherEntries), entry.key())) {
      if (++depth == own.size()) own.push_back({device, own[0].cluster, depth});
      add_winner(families, own[depth], entry.key(), other, *entry);
    }
  }
  own[0].selectors = load_selectors(record, families);
  if (!own[0].selectors.empty()) own[0].present_version = &device_version_hash(device);
  for (const auto& item : member(record, kSelectors).items()) {
    if (item.value().contains("removed")) own[0].removed_selectors.insert(item.key());
  }
  std::ranges::move(own, std::back_inserter(tables));
}

// Once all of one device's records have been added.
void finish_tables(std::vector<DeviceTable>& tables) {
  for (const DeviceTable& table : tables) {
    for (const auto& selector : table.selectors) {
      for (const DeviceTable& other : tables) {
        for (const auto& [config_id, winner] : other.winners) selector->note_tuned(config_id);
      }
    }
  }
  std::ranges::stable_sort(tables, {}, &DeviceTable::rank);
}

Hardware& hardware_for(LookupTables& tables, const DeviceId& recorded) {
  const std::optional<Cluster> cluster = cluster_of(recorded);
  const DeviceId& whole = cluster ? cluster->device : recorded;
  const auto found = std::ranges::find_if(
      tables.hardware, [&](const Hardware& one) { return same_hardware(one.ids[0], whole); });
  Hardware& hardware =
      found != tables.hardware.end() ? *found : tables.hardware.emplace_back(whole);
  if (cluster) hardware.ids.push_back(recorded);
  return hardware;
}

void describe_families(LookupTables& tables, Json families, const Json& index) {
  static std::atomic<uint64_t> loads = 0;
  tables.serial = ++loads;
  tables.described = std::move(families);
  for (const std::string key : member(index, "current"))
    tables.families.push_back(&member(tables.described, key));
  tables.undescribed = member(index, "undescribed");
}

}  // namespace

const std::vector<DeviceTable>& LookupTables::unpacked(const Hardware& one) const {
  const std::lock_guard lock(unpacking);
  if (one.is_ready) return one.tables;
  // The file's checksum has held, so only memory can run out. That is a miss.
  std::ignore = to_status([&] {
    std::vector<DeviceTable> tables;
    for (const std::string_view text : one.packed_records)
      add_record(described, unpacked_record(text, described), tables);
    finish_tables(tables);
    one.tables = std::move(tables);
  });
  one.is_ready = true;
  return one.tables;
}

const Hardware* LookupTables::search_for(const DeviceId& device) const {
  for (const Hardware& one : hardware) {
    if (one.is(device)) return last_found = &one;
  }
  return nullptr;
}

Database LookupAccess::from_document(const Json& document) {
  auto tables = std::make_shared<LookupTables>();
  describe_families(*tables, member(document, "families"), index_families(document));
  for (const Json& record : document["devices"]) {
    add_record(tables->described, record,
               hardware_for(*tables, device_from(record).value_or(DeviceId{})).tables);
  }
  for (Hardware& one : tables->hardware) {
    finish_tables(one.tables);
    one.is_ready = true;
  }
  Database database;
  database.tables_ = std::move(tables);
  return database;
}

std::optional<Database> LookupAccess::from_packed_text(std::string& text) {
  auto tables = std::make_shared<LookupTables>();
  tables->packed_text.swap(text);
  std::optional<PackedFile> file = split_packed_file(tables->packed_text);
  if (!file) {
    tables->packed_text.swap(text);
    return std::nullopt;
  }
  describe_families(*tables, std::move(file->families), file->family_index);
  for (const PackedFile::Record& record : file->records)
    hardware_for(*tables, record.device).packed_records.push_back(record.text);
  Database database;
  database.tables_ = std::move(tables);
  return database;
}

}  // namespace lwstune::internal::inline runtime
