#include <nlohmann/json.hpp>

#include <set>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/db_text.h"
#include "cli/output.h"
#include "formats/acl/acl_file.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

std::string entry_text(const Json& value) {
  const std::optional<Entry> entry = entry_from(value);
  if (!entry) return kNotWellFormed;
  return fmt::format("{} ({}, {}{}, source {})", to_string(entry->config),
                     format_ns(entry->time_ns), mode_name(entry->mode),
                     entry->finished ? "" : ", cut short", entry->origin.source_hash.substr(0, 8));
}

// Returns how many keys differ.
size_t diff_tables(const std::string& heading, const Json& before, const Json& after,
                   std::string (*text)(const Json&)) {
  std::set<std::string> keys;
  for (const Json* table : {&before, &after}) {
    for (const auto& item : table->items()) keys.insert(item.key());
  }
  size_t count = 0;
  for (const std::string& key : keys) {
    const std::string was = before.contains(key) ? text(before[key]) : "";
    const std::string is = after.contains(key) ? text(after[key]) : "";
    if (was == is) continue;
    if (count++ == 0) print(heading);
    if (was.empty() || is.empty()) {
      print(fmt::format("{} {}: {}{}", was.empty() ? '+' : '-', key, was, is));
    } else {
      print(fmt::format("~ {}: {} -> {}", key, was, is));
    }
  }
  return count;
}

int diff(const std::string& first, const std::string& second) {
  const Json before = load_document(first);
  const Json after = load_document(second);
  std::set<DeviceId> devices;
  for (const Json* document : {&before, &after}) {
    for (const Json& record : (*document)["devices"]) devices.insert(device_of(record));
  }
  size_t count = 0;
  for (const DeviceId& device : devices) {
    count += diff_tables(device_line(device), member(find_record(before, device), "entries"),
                         member(find_record(after, device), "entries"), entry_text);
    count += diff_tables(device_line(device) + ", selectors",
                         member(find_record(before, device), kSelectors),
                         member(find_record(after, device), kSelectors), selector_text);
  }
  count += diff_tables(kImportedHeading, member(before, "imported"), member(after, "imported"),
                       acl_values);
  say(counted(count, "difference", "differences"));
  return kDone;
}

}  // namespace

void add_db_diff(Command& db) {
  static std::string first;
  static std::string second;
  Command command =
      db.subcommand("diff", "List the entries that were added (+), removed (-) or changed (~)",
                    "lwstune db diff old.json new.json");
  command.option("old", first, "FILE", "one database");
  command.option("new", second, "FILE", "another");
  command.action([] { return diff(first, second); });
}

}  // namespace lwstune::cli
