#include <nlohmann/json.hpp>

#include "bench/suites/selection.h"
#include "cli/commands.h"
#include "cli/db_text.h"
#include "cli/output.h"
#include "formats/acl/acl_file.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tuner/upkeep/suite_index.h"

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

const char* name_of(Standing standing) {
  return standing == Standing::kStale ? "stale" : "orphaned";
}

void show_standing(const Json& record, const SuiteIndex& suites) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& item : record["entries"].items()) {
    const Standing standing = suites.of_case(record, item.key());
    if (standing != Standing::kCurrent) rows.push_back({item.key(), name_of(standing)});
  }
  for (const std::string& config_id : suites.missing_cases(record))
    rows.push_back({config_id, "missing"});
  for (const auto& item : member(record, kSelectors).items()) {
    Standing best = Standing::kOrphaned;
    for (const Json* selector : selectors_of(record, item.key()))
      best = std::min(best, suites.of_selector(record, item.key(), *selector));
    if (best != Standing::kCurrent) rows.push_back({item.key() + "'s selector", name_of(best)});
  }
  for (const std::string& name : suites.missing_selectors(record))
    rows.push_back({name + "'s selector", "missing"});
  if (rows.empty()) return print("All is up to date with the suite.");
  Table table({"against the suite", "state"});
  for (const auto& row : rows) table.add(row);
  print("");
  table.print();
}

int show(const std::string& file, const std::vector<std::string>& suites) {
  std::optional<SuiteIndex> index;
  if (!suites.empty()) index.emplace(select_cases({.suites = suites, .warn = warn}));
  const Json document = load_with_warnings(file, warn);
  const Json& imported = member(document, "imported");
  if (document["devices"].empty() && imported.empty()) print("The database is empty.");
  for (const Json& record : document["devices"]) {
    if (&record != &document["devices"].front()) print("");
    show_record(record);
    if (index) show_standing(record, *index);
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
  static std::vector<std::string> suites;
  Command command = db.subcommand("show", "Print a database", "lwstune db show tuning.json");
  command.option("file", file, "FILE", "the database");
  command.list("--suite", suites, "SUITE", "mark what is stale, missing or orphaned for these");
  command.action([] { return show(file, suites); });
}

}  // namespace lwstune::cli
