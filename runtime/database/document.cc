#include "runtime/database/document.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace lwstune::internal {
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
  if (!is_object_or_absent(member(document, "imported"))) reject("\"imported\" is not an object");
  size_t number = 0;
  for (const Json& record : document["devices"]) {
    ++number;
    if (!device_from(record)) {
      reject("device {} needs a backend, name, vendor, driver and compute_units", number);
    }
    for (const char* key : {"entries", "searches"}) {
      if (!is_object_or_absent(member(record, key))) {
        reject("\"{}\" of device {} is not an object", key, number);
      }
    }
  }
}

// Records are kept sorted by device.
Json& record_for(Json& document, const DeviceId& device) {
  auto& records = document["devices"].get_ref<Json::array_t&>();
  auto place = std::partition_point(records.begin(), records.end(), [&](const Json& record) {
    return device_from(record) < device;
  });
  if (place == records.end() || device_from(*place) != device) {
    place = records.insert(place, to_json(device));
    (*place)["entries"] = Json::object();
  }
  return *place;
}

bool later_by_bytes(const Json& a, const Json& b) { return compact_json(a) > compact_json(b); }

bool further_along(const Json& a, const Json& b) {
  const auto rank = [](const Json& search) {
    return std::pair(member(search, "ratios").size(), compact_json(search));
  };
  return rank(a) > rank(b);
}

// Of two values under one key, `wins` picks the one that stays.
void merge_members(Json& into, Json from, bool (*wins)(const Json&, const Json&)) {
  if (into.empty()) {
    if (!from.is_null()) into = std::move(from);
    return;
  }
  for (auto item = from.begin(); item != from.end(); ++item) {
    const auto old = into.find(item.key());
    if (old == into.end() || wins(*item, *old)) into[item.key()] = std::move(*item);
  }
}

// Merges the member `key` of `from` on its own terms, and takes it out of `from`.
void merge_table(Json& into, Json& from, const char* key, bool (*wins)(const Json&, const Json&)) {
  if (!member(from, key).empty()) merge_members(into[key], std::move(from[key]), wins);
  from.erase(key);
}

void absorb(Json& document, Json other) {
  for (Json& record : other["devices"]) {
    Json& target = record_for(document, device_from(record).value_or(DeviceId{}));
    merge_table(target, record, "entries", outranks);
    merge_table(target, record, "searches", further_along);
    merge_members(target, std::move(record), later_by_bytes);
  }
  other.erase("devices");
  merge_table(document, other, "imported", later_by_bytes);
  merge_members(document, std::move(other), later_by_bytes);
}

void put_entry(Json& slot, Json entry, bool force) {
  // An entry for other source is replaced, however deep its search was.
  const bool same_work = !slot.is_null() &&
                         text_of(slot, "source_hash") == text_of(entry, "source_hash") &&
                         text_of(slot, "case_hash") == text_of(entry, "case_hash");
  keep_unknown_fields(slot, entry);
  // Dates have whole seconds, so within one the later writer stands for the newer.
  Json older = slot;
  if (same_work && older.is_object() && text_of(older, "date") == text_of(entry, "date"))
    older["date"] = "";
  if (force || !same_work || outranks(entry, older)) slot = std::move(entry);
}

}  // namespace

Json empty_document() {
  return {{"format", kFormat}, {"version", kDatabaseVersion}, {"devices", Json::array()}};
}

Json parse_document(std::string_view text, const std::string& name) {
  Json parsed = parse_json(text, name);
  in_context(name, [&] { check_document(parsed); });
  Json document = empty_document();
  absorb(document, std::move(parsed));
  return document;
}

const Json& find_record(const Json& document, const DeviceId& device) {
  for (const Json& record : document["devices"]) {
    if (device_from(record) == device) return record;
  }
  static const Json missing;
  return missing;
}

Json to_json(const Update& update) {
  return {{"device", to_json(update.device)},
          {"config_id", update.config_id},
          {"entry", update.entry ? to_json(*update.entry, update.device) : Json()},
          {"search", update.progress ? to_json(*update.progress) : Json()},
          {"force", update.force},
          {"erase", update.erase}};
}

void apply_update(Json& document, const Json& update) {
  const std::optional<DeviceId> device = device_from(member(update, "device"));
  const std::string id = text_of(update, "config_id");
  if (!device || id.empty()) return;
  Json& record = record_for(document, *device);
  if (member(update, "erase") == true) record["entries"].erase(id);
  if (const Json& entry = member(update, "entry"); entry.is_object()) {
    put_entry(record["entries"][id], entry, member(update, "force") == true);
  }
  if (const Json& search = member(update, "search"); search.is_object()) {
    record["searches"][id] = search;
  } else if (record.contains("searches")) {
    record["searches"].erase(id);
    if (record["searches"].empty()) record.erase("searches");
  }
}

void merge_into(Json& document, const Json& other) { absorb(document, other); }

}  // namespace lwstune::internal
