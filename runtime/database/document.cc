#include "runtime/database/document.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/migration.h"
#include "runtime/database/packed.h"
#include "runtime/database/record.h"

namespace lwstune::internal::inline runtime {
namespace {

constexpr const char* kFormat = "lwstune-db";

bool is_object_or_absent(const Json& value) { return value.is_object() || value.is_null(); }

void check_document(const Json& document) {
  if (member(document, "format") != kFormat) {
    reject("not an lwstune database: its \"format\" is not \"{}\"", kFormat);
  }
  const Json& version = member(document, "version");
  if (!version.is_number_integer() || version < 1)
    reject("its \"version\" is not a version number");
  if (version > kDatabaseVersion) {
    reject("its version, {}, is newer than the {} that this release reads; upgrade lwstune",
           compact_json(version), kDatabaseVersion);
  }
  if (!member(document, "devices").is_array()) reject("its \"devices\" is not a list");
  for (const char* key : {"imported", "families"}) {
    if (!is_object_or_absent(member(document, key))) reject("\"{}\" is not an object", key);
  }
  size_t number = 0;
  for (const Json& record : document["devices"]) {
    ++number;
    if (!device_from(record)) {
      reject(
          "device {} needs text in backend, name, vendor and driver, and a whole number in "
          "compute_units",
          number);
    }
    for (const char* key :
         {"entries", "searches", kOtherEntries, kOtherSearches, kSelectors, kOtherSelectors}) {
      if (!is_object_or_absent(member(record, key))) {
        reject("\"{}\" of device {} is not an object", key, number);
      }
    }
  }
}

// Records are kept sorted by device.
auto place_of(auto& records, const DeviceId& device) {
  return std::partition_point(records.begin(), records.end(),
                              [&](const Json& record) { return device_from(record) < device; });
}

Json empty_record(const DeviceId& device) {
  Json record = to_json(device);
  record["entries"] = Json::object();
  return record;
}

Json& record_for(Json& document, const DeviceId& device) {
  auto& records = document["devices"].get_ref<Json::array_t&>();
  const auto place = place_of(records, device);
  if (place != records.end() && device_from(*place) == device) return *place;
  return *records.insert(place, empty_record(device));
}

bool is_later_by_bytes(const Json& a, const Json& b) { return compact_json(a) > compact_json(b); }

bool was_imported_later(const Json& a, const Json& b) {
  return import_time(a) == import_time(b) ? is_later_by_bytes(a, b)
                                          : import_time(a) > import_time(b);
}

// Of two values under one key, the later stays.
void merge_members(Json& into, Json from,
                   bool (*is_later)(const Json&, const Json&) = is_later_by_bytes) {
  if (into.empty()) {
    if (!from.is_null()) into = std::move(from);
    return;
  }
  for (auto item = from.begin(); item != from.end(); ++item) {
    const auto old = into.find(item.key());
    if (old == into.end() || is_later(*item, *old)) into[item.key()] = std::move(*item);
  }
}

// Takes the records out of `documents`, and joins those of each device.
Json merged_records(std::vector<Json>& documents) {
  std::map<DeviceId, std::vector<Json>> by_device;
  for (Json& document : documents) {
    for (Json& record : document["devices"]) {
      std::vector<Json>& records = by_device[device_from(record).value_or(DeviceId{})];
      records.push_back(std::move(record));
    }
    document.erase("devices");
  }
  Json merged = Json::array();
  for (auto& [device, records] : by_device) {
    Json& target = merged.emplace_back(empty_record(device));
    merge_cases(target, records);
    for (Json& record : records) merge_members(target, std::move(record));
  }
  return merged;
}

Json update_for(const DeviceId& device, const std::string& config_id, const Json& family) {
  Json update{{"version", kDatabaseVersion}, {"device", to_json(device)}, {"config_id", config_id}};
  if (!family.is_null()) update["family"] = family;
  return update;
}

}  // namespace

Json empty_document() {
  return {{"format", kFormat}, {"version", kDatabaseVersion}, {"devices", Json::array()}};
}

Json parse_document(std::string_view text, const std::string& name, int* version) {
  std::vector<Json> parsed;
  parsed.push_back(parse_json(text, name));
  in_context(name, [&] {
    check_document(parsed.front());
    unpack_document(parsed.front());
  });
  if (version != nullptr) *version = parsed.front()["version"];
  if (parsed.front()["version"] == 1) migrate_document(parsed.front());
  parsed.front()["version"] = kDatabaseVersion;
  return merge_documents(std::move(parsed));
}

Json used_families(const Json& document) {
  Json used = Json::object();
  const auto use = [&](const std::vector<const Json*>& members) {
    for (const Json* one : members) {
      const Json& family = family_of(document, *one);
      if (!family.is_null()) used.emplace(text_of(*one, "family"), family);
    }
  };
  for (const Json& record : document["devices"]) {
    for (const auto& item : record["entries"].items()) use(entries_of(record, item.key()));
    for (const auto& item : member(record, kSelectors).items())
      use(selectors_of(record, item.key()));
  }
  return used;
}

std::string format_document(Json document) {
  // So that each of a search's trials takes one line.
  constexpr size_t kIndentedLevels = 6;
  Json used = used_families(document);
  document.erase("families");
  if (!used.empty()) document["families"] = std::move(used);
  return pretty_json(document, kIndentedLevels);
}

std::string family_key(const Json& family) { return hash_text(compact_json(family)); }

const Json& family_of(const Json& document, const Json& entry) {
  return member(member(document, "families"), text_of(entry, "family"));
}

const Json& find_record(const Json& document, const DeviceId& device) {
  static const Json missing;
  const auto& records = document["devices"].get_ref<const Json::array_t&>();
  const auto place = place_of(records, device);
  return place != records.end() && device_from(*place) == device ? *place : missing;
}

Json to_json_with_family(const Update& update, const Json& family) {
  Json value = update_for(update.device, update.config_id, family);
  value["entry"] = update.entry ? to_json(*update.entry, update.device) : Json();
  value["search"] = update.progress ? to_json(*update.progress) : Json();
  value["force"] = update.force;
  value["erase"] = update.erase;
  put_origin(value["origin"], update.entry ? update.entry->origin : update.origin);
  return value;
}

Json to_json(const Update& update) { return to_json_with_family(update, Json()); }

Json promotion(const DeviceId& device, const std::string& config_id, const Json& entry) {
  Json update = update_for(device, config_id, Json());
  update["promote"] = entry;
  return update;
}

Json amendment(const DeviceId& device, const std::string& config_id, const Json& stored,
               const Entry& renewed, const Json& family) {
  Json update = update_for(device, config_id, family);
  const Json fresh = to_json(renewed, device);
  for (const char* key : {"variant", "params", "lws", "source_hash", "case_hash"})
    update["amend"]["winner"][key] = member(stored, key);
  for (const char* key : {"params", "by_index", "recipe", "family", "sizes", "flops", "bytes",
                          "weight", "max_builds"})
    update["amend"]["fields"][key] = member(fresh, key);
  return update;
}

Json selector_update(const DeviceId& device, const Json& family, const Json& selector) {
  Json update = update_for(device, text_of(family, "name"), family);
  update["selector"] = selector;
  return update;
}

bool apply_update(Json& document, const Json& update) {
  if (update.is_object() && !update.contains("version")) {
    Json migrated = update;
    migrate_update(migrated);
    migrated["version"] = kDatabaseVersion;
    return apply_update(document, migrated);
  }
  const std::optional<DeviceId> device = device_from(member(update, "device"));
  const std::string id = text_of(update, "config_id");
  if (!device || id.empty() || update["version"] != kDatabaseVersion) return false;
  if (const Json& family = member(update, "family"); family.is_object())
    document["families"][family_key(family)] = family;
  Json& record = record_for(document, *device);
  if (const Json& selector = member(update, "selector"); selector.is_object()) {
    put_selector(record, id, selector);
    return true;
  }
  if (update.contains("promote")) {
    promote_entry(record, id, update["promote"]);
    return true;
  }
  if (const Json& amend = member(update, "amend"); amend.is_object()) {
    amend_entries(record, id, member(amend, "winner"), member(amend, "fields"));
    return true;
  }
  const Origin origin =
      origin_of(update.contains("origin") ? update["origin"] : member(record["entries"], id));
  if (member(update, "erase") == true) erase_entry(record, id, origin);
  if (const Json& entry = member(update, "entry"); entry.is_object())
    put_entry(record, id, entry, member(update, "force") == true);
  put_search(record, id, origin, member(update, "search"));
  return true;
}

int64_t import_time(const Json& row) {
  const Json& time = member(row, kImportTime);
  return time.is_number_integer() ? time.get<int64_t>() : 0;
}

Json merge_documents(std::vector<Json> documents) {
  Json merged = empty_document();
  merged["devices"] = merged_records(documents);
  for (Json& document : documents) {
    if (!member(document, "imported").empty())
      merge_members(merged["imported"], std::move(document["imported"]), was_imported_later);
    if (!member(document, "families").empty())
      merge_members(merged["families"], std::move(document["families"]));
    document.erase("imported");
    document.erase("families");
    merge_members(merged, std::move(document));
  }
  return merged;
}

}  // namespace lwstune::internal::inline runtime
