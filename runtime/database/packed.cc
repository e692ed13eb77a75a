#include "runtime/database/packed.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/document.h"
#include "runtime/database/family_index.h"
#include "runtime/database/json_fields.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/object_table.h"
#include "runtime/database/record.h"
#include "runtime/database/selector.h"
#include "runtime/database/stored_recipe.h"
#include "spec/kernel/family.h"
#include "spec/kernel/launch_rules.h"

namespace lwstune::internal::inline runtime {
namespace {

constexpr const char* kPackedEntries = "packed_entries";
constexpr const char* kPackedChoices = "packed_choices";

std::string first_line_for(std::string_view rest) {
  return fmt::format(R"({{"format":"lwstune-db","version":{},"checksum":"{}",)", kDatabaseVersion,
                     hash_text(rest));
}

std::string members_of(const Json& object) {
  const std::string text = compact_json(object);
  return text.substr(1, text.size() - 2);
}

// Null where it cannot be worked out. `stub` has what the family does not tell.
Json derived_recipe(const Json& entry, const Json& stub, const Json& record, const Json& families) {
  const std::string config_id = text_of(entry, "config_id");
  const Json& family = member(families, text_of(entry, "family"));
  const std::optional<LaunchConfig> winner = config_from(entry);
  const std::optional<Params> sizes = sizes_in_id(family, config_id);
  Json derived;
  if (!winner || !sizes) return derived;
  DeviceLimits limits = ReadOptions().limits();
  limits.compute_units = count_of(record, "compute_units");
  std::ignore = to_status([&] {
    Recipe recipe = recipe_of(
        parse_described_variant(described_variant(&family, winner->variant), *sizes, limits),
        *winner);
    recipe.config_id = config_id;
    recipe.is_derived = member(stub, "derived") == true;
    derived = to_json(recipe);
    derived["checksum"] = member(stub, "checksum");
  });
  return derived;
}

void pack_record(Json& record, const Json& families) {
  std::vector<Json> entries;
  for (const auto& item : record["entries"].items()) {
    if (!item.value().is_object()) continue;
    Json& entry = entries.emplace_back(item.value());
    entry["config_id"] = item.key();
    const Json& recipe = member(entry, "recipe");
    Json stub{{"checksum", member(recipe, "checksum")}, {"derived", recipe.contains("derived")}};
    if (recipe.is_object() && derived_recipe(entry, stub, record, families) == recipe)
      entry["recipe"] = std::move(stub);
  }
  record["entries"] = Json::object();
  record[kPackedEntries] = pack_objects(entries);
  if (!record.contains(kSelectors)) return;
  for (Json& selector : record[kSelectors]) {
    // Several tables would lose the order.
    if (Json tables = selector_from(selector) ? pack_objects(selector["choices"]) : Json();
        tables.size() == 1) {
      selector[kPackedChoices] = std::move(tables);
      selector.erase("choices");
    }
  }
}

void unpack_record(Json& record, const Json& families, int64_t& room) {
  if (!record.contains(kPackedEntries)) return;
  for (Json& entry : unpack_objects(record[kPackedEntries], room)) {
    if (const Json& stub = member(entry, "recipe"); stub.is_object() && !stub.contains("stages")) {
      if (Json recipe = derived_recipe(entry, stub, record, families); !recipe.is_null())
        entry["recipe"] = std::move(recipe);
    }
    const std::string config_id = text_of(entry, "config_id");
    entry.erase("config_id");
    record["entries"][config_id] = std::move(entry);
  }
  record.erase(kPackedEntries);
  if (!record.contains(kSelectors)) return;
  for (Json& selector : record[kSelectors]) {
    if (!selector.contains(kPackedChoices)) continue;
    selector["choices"] = unpack_objects(selector[kPackedChoices], room);
    selector.erase(kPackedChoices);
  }
}

}  // namespace

std::string format_packed_document(const Json& document) {
  const Json families = used_families(document);
  std::string rest =
      members_of({{"families", families}, {"index", index_families(document)}}) + ",\"devices\":[";
  const char* separator = "\n";
  for (Json record : document["devices"]) {
    pack_record(record, families);
    const Json device = to_json(device_from(record).value_or(DeviceId{}));
    for (const auto& item : device.items()) record.erase(item.key());
    rest += fmt::format("{}{{{},\n{}}}", std::exchange(separator, ",\n"), members_of(device),
                        members_of(record));
  }
  rest += "\n]}\n";
  return first_line_for(rest) + "\n" + rest;
}

void unpack_document(Json& document) {
  int64_t room = kMaxDatabaseBytes;
  bool is_packed = false;
  for (Json& record : document["devices"]) {
    is_packed = is_packed || record.contains(kPackedEntries);
    unpack_record(record, member(document, "families"), room);
  }
  if (!is_packed) return;
  document.erase("checksum");
  document.erase("index");
}

std::optional<PackedFile> split_packed_file(std::string_view text) {
  const std::string_view first = take_until(text, '\n');
  if (!first.ends_with("\",") || first != first_line_for(text)) return std::nullopt;
  const auto object_of = [](std::string_view members) {
    return parse_json(fmt::format("{{{}}}", members), "the database");
  };
  const Json head = object_of(std::string(take_until(text, '\n')) + "]");
  PackedFile file{member(head, "families"), member(head, "index")};
  while (text.starts_with('{')) {
    const char* start = text.data();
    const std::string_view line = take_until(text, '\n');
    std::string_view body = take_until(text, '\n');
    if (body.ends_with(',')) body.remove_suffix(1);
    const std::optional<DeviceId> device = device_from(object_of(line.substr(1, line.size() - 2)));
    if (!device || body.empty()) return std::nullopt;
    file.records.push_back({*device, {start, body.data() + body.size()}});
  }
  return file;
}

Json unpacked_record(std::string_view text, const Json& families) {
  Json record = parse_json(text, "the database");
  int64_t room = kMaxDatabaseBytes;
  unpack_record(record, families, room);
  return record;
}

}  // namespace lwstune::internal::inline runtime
