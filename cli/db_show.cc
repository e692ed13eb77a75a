#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/db_text.h"
#include "cli/output.h"
#include "formats/acl/acl_file.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

void show_record(const Json& record) {
  print(fmt::format("{}: {} entries", device_line(device_of(record)), record["entries"].size()));
  Table table({"case", ">default", ">tuned", ">speed-up", "mode", "date", "winner"});
  for (const auto& item : record["entries"].items()) {
    const std::optional<Entry> entry = entry_from(item.value());
    if (!entry) {
      table.add({item.key(), "-", "-", "-", "", "", kNotWellFormed});
      continue;
    }
    const bool timed = entry->time_ns > 0 && entry->default_time_ns > 0;
    table.add({item.key(), format_ns(entry->default_time_ns), format_ns(entry->time_ns),
               timed ? fmt::format("{:.2f}x", entry->default_time_ns / entry->time_ns) : "-",
               text_of(item.value(), "mode") + (entry->finished ? "" : " (cut short)"),
               entry->date.substr(0, 10), to_string(entry->config)});
  }
  table.print();
  for (const auto& item : member(record, kSelectors).items())
    print(fmt::format("{}: {}", item.key(), selector_text(item.value())));
  for (const auto& item : member(record, kOtherEntries).items()) {
    for (const Json* other : entries_of_other_origin(record, item.key())) {
      const std::optional<Entry> entry = entry_from(*other);
      if (!entry) continue;
      const std::string version = origin_of(*other).device_version;
      print(fmt::format("{}: also, for source {}{}: {}", item.key(),
                        entry->origin.source_hash.substr(0, 8),
                        version.empty() ? "" : " on " + version, to_string(entry->config)));
    }
  }
  for (const auto& item : member(record, "searches").items()) {
    const SearchProgress search = progress_from(item.value());
    if (search.converged || search.exhausted) continue;
    print(fmt::format("{}: a search was cut short after {} candidates", item.key(),
                      search.evaluations()));
  }
}

int show(const std::string& file) {
  const Json document = load_with_warnings(file, warn);
  const Json& imported = member(document, "imported");
  if (document["devices"].empty() && imported.empty()) print("The database is empty.");
  for (const Json& record : document["devices"]) {
    if (&record != &document["devices"].front()) print("");
    show_record(record);
  }
  if (imported.empty()) return kDone;
  print(fmt::format("{}{}: {} rows", document["devices"].empty() ? "" : "\n", kImportedHeading,
                    imported.size()));
  Table table({"key", "values"});
  for (const auto& item : imported.items()) table.add({item.key(), acl_values(item.value())});
  table.print();
  return kDone;
}

}  // namespace

void add_db_show(Command& db) {
  static std::string file;
  Command command = db.subcommand("show", "Print a database", "lwstune db show tuning.json");
  command.option("file", file, "FILE", "the database");
  command.action([] { return show(file); });
}

}  // namespace lwstune::cli
