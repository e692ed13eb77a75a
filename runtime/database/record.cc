#include "runtime/database/record.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "runtime/database/stored_recipe.h"

namespace lwstune::internal::inline runtime {
namespace {

struct TablePair {
  const char* first;
  const char* others;
};
// Trials and searches are far larger than winners, which all stay.
constexpr size_t kMostEarlierTrials = 15;
constexpr size_t kMostEarlierSearches = 3;
constexpr TablePair kEntryTables{"entries", kOtherEntries};
constexpr TablePair kSearchTables{"searches", kOtherSearches};

bool versions_match(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() || a == b;
}

std::vector<const Json*> values_of(const Json& record, TablePair tables, const std::string& id) {
  const Json& firsts = member(record, tables.first);
  if (!firsts.contains(id)) return {};
  std::vector<const Json*> values{&firsts[id]};
  for (const Json& other : member(member(record, tables.others), id)) values.push_back(&other);
  return values;
}

std::vector<Json> take_values(Json& record, TablePair tables, const std::string& id) {
  std::vector<Json> values;
  if (member(record, tables.first).contains(id)) {
    values.push_back(std::move(record[tables.first][id]));
    record[tables.first].erase(id);
  }
  if (member(record, tables.others).contains(id)) {
    for (Json& other : record[tables.others][id]) values.push_back(std::move(other));
    record[tables.others].erase(id);
  }
  return values;
}

void drop_empty_tables(Json& record) {
  for (const char* table : {kEntryTables.others, kSearchTables.first, kSearchTables.others}) {
    if (member(record, table).empty()) record.erase(table);
  }
}

void put_values(Json& record, TablePair tables, const std::string& id, std::vector<Json> values) {
  for (Json& value : values) {
    if (&value == values.data()) {
      record[tables.first][id] = std::move(value);
    } else {
      record[tables.others][id].push_back(std::move(value));
    }
  }
  drop_empty_tables(record);
}

bool is_newer(const Json& a, const Json& b) {
  const std::strong_ordering order = text_of(a, "date") <=> text_of(b, "date");
  return std::is_eq(order) ? outranks(a, b) : std::is_gt(order);
}

// First comes the best founded entry for the source that was tuned last. Each origin keeps its best
// founded entry and its newest, which is all that a later merge needs to make that choice again, so
// the grouping of merges does not matter.
std::vector<Json> merged_entries(std::vector<Json> all) {
  std::ranges::sort(all, outranks);
  std::map<Origin, const Json*> newest;
  for (const Json& entry : all) {
    const Json*& held = newest[origin_of(entry)];
    if (config_from(entry) && (held == nullptr || is_newer(entry, *held))) held = &entry;
  }
  std::set<Origin> seen;
  std::vector<Json> kept;
  for (Json& entry : all) {
    if (!kept.empty() && !config_from(entry)) break;
    const Origin origin = origin_of(entry);
    if (seen.insert(origin).second || newest[origin] == &entry) kept.push_back(std::move(entry));
  }
  const Origin last = origin_of(*std::ranges::min_element(kept, is_newer));
  const auto first =
      std::ranges::find_if(kept, [&](const Json& entry) { return origin_of(entry).matches(last); });
  std::rotate(kept.begin(), first, first + 1);
  return kept;
}

// For each origin, the one that is furthest along.
std::vector<Json> merged_searches(std::vector<Json> all) {
  std::ranges::sort(all, std::greater(), [](const Json& search) {
    return std::pair(member(search, "ratios").size(), compact_json(search));
  });
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Json> kept;
  for (Json& search : all) {
    if (seen.emplace(text_of(search, "source_hash"), text_of(search, "device_version")).second)
      kept.push_back(std::move(search));
  }
  return kept;
}

// An earlier release, or an editor, may have erased a case and left its other values.
void drop_strays(Json& record, TablePair tables) {
  if (member(record, tables.others).empty()) return;
  std::erase_if(record[tables.others].get_ref<Json::object_t&>(), [&](const auto& item) {
    return !item.second.is_array() || item.second.empty() ||
           !member(record, tables.first).contains(item.first);
  });
}

void merge_tables(Json& into, std::vector<Json>& records, TablePair tables,
                  std::vector<Json> (*merged)(std::vector<Json>)) {
  // Only the cases that several records have, each settled once however many those are.
  std::map<std::string, std::vector<Json>> contested;
  for (Json& from : records) {
    drop_strays(from, tables);
    if (member(into, tables.first).empty()) {
      for (const char* table : {tables.first, tables.others}) {
        if (!member(from, table).empty()) into[table] = std::move(from[table]);
      }
    }
    while (!member(from, tables.first).empty()) {
      const std::string id = from[tables.first].begin().key();
      std::vector<Json> values = take_values(from, tables, id);
      if (member(into, tables.first).contains(id)) {
        std::ranges::move(values, std::back_inserter(contested[id]));
      } else {
        put_values(into, tables, id, std::move(values));
      }
    }
    from.erase(tables.first);
    from.erase(tables.others);
  }
  for (auto& [id, values] : contested) {
    std::ranges::move(take_values(into, tables, id), std::back_inserter(values));
    put_values(into, tables, id, merged(std::move(values)));
  }
}

bool is_search_for(const Json& search, const std::string& hashes, const std::string& version) {
  return text_of(search, "source_hash") == hashes &&
         versions_match(text_of(search, "device_version"), version);
}

const Json& first_match(const std::vector<const Json*>& values, const auto& matches) {
  static const Json missing;
  const auto found = std::ranges::find_if(values, [&](const Json* one) { return matches(*one); });
  return found == values.end() ? missing : **found;
}

}  // namespace

bool Origin::matches(const Origin& other) const {
  return source_hash == other.source_hash && case_hash == other.case_hash &&
         versions_match(device_version, other.device_version);
}

// 0.2.0 copies the fields that it does not know to the entry that it puts in this one's place. The
// date shows whether that has happened.
void set_device_version(Json& entry, const std::string& version) {
  if (!version.empty()) entry["device_version"] = {{"text", version}, {"date", entry["date"]}};
}

Origin origin_of(const Json& entry) {
  const Json& version = member(entry, "device_version");
  return {text_of(entry, "source_hash"), text_of(entry, "case_hash"),
          member(version, "date") == member(entry, "date") ? text_of(version, "text") : ""};
}

std::vector<const Json*> entries_of(const Json& record, const std::string& config_id) {
  return values_of(record, kEntryTables, config_id);
}

std::vector<const Json*> entries_of_other_origin(const Json& record, const std::string& config_id) {
  const std::vector<const Json*> all = entries_of(record, config_id);
  std::set<Origin> seen;
  std::vector<const Json*> others;
  for (const Json* entry : all) {
    const Origin origin = origin_of(*entry);
    if (!origin.matches(origin_of(*all.front())) && seen.insert(origin).second)
      others.push_back(entry);
  }
  return others;
}

const Json& find_entry(const Json& record, const std::string& config_id, const Origin& origin) {
  return first_match(entries_of(record, config_id),
                     [&](const Json& entry) { return origin_of(entry).matches(origin); });
}

const Json& find_search(const Json& record, const std::string& config_id, const Origin& origin) {
  return first_match(values_of(record, kSearchTables, config_id), [&](const Json& search) {
    return is_search_for(search, origin.source_hash + origin.case_hash, origin.device_version);
  });
}

void put_entry(Json& record, const std::string& config_id, Json entry, bool force) {
  const Origin origin = origin_of(entry);
  keep_unknown_fields(member(record["entries"], config_id), entry);
  if (const Json old = find_entry(record, config_id, origin); !force && old.is_object()) {
    // Dates have whole seconds, so within one the later writer stands for the newer.
    Json older = old;
    if (text_of(older, "date") == text_of(entry, "date")) older["date"] = "";
    if (!outranks(entry, older)) return promote_entry(record, config_id, old);
  }
  std::vector<Json> entries = take_values(record, kEntryTables, config_id);
  std::ranges::sort(entries, is_newer);
  std::erase_if(entries, [&](const Json& old) {
    return !config_from(old) || origin_of(old).matches(origin);
  });
  for (size_t i = kMostEarlierTrials; i < entries.size(); ++i) entries[i].erase("trials");
  std::ranges::sort(entries, outranks);
  entries.insert(entries.begin(), std::move(entry));
  put_values(record, kEntryTables, config_id, std::move(entries));
}

void promote_entry(Json& record, const std::string& config_id, const Json& entry) {
  std::vector<Json> entries = take_values(record, kEntryTables, config_id);
  if (const auto found = std::ranges::find(entries, entry); found != entries.end()) {
    std::iter_swap(entries.begin(), found);
    std::sort(entries.begin() + 1, entries.end(), outranks);
  }
  put_values(record, kEntryTables, config_id, std::move(entries));
}

void share_recipe(Json& record, const std::string& config_id, const Json& entry) {
  const std::optional<Entry> given = entry_from(entry);
  if (!given || !given->recipe) return;
  std::vector<Json> entries = take_values(record, kEntryTables, config_id);
  for (Json& held : entries) {
    if (config_from(held) == given->config &&
        origin_of(held).matches({given->source_hash, given->case_hash, ""})) {
      put_recipe(held, *given->recipe);
    }
  }
  put_values(record, kEntryTables, config_id, std::move(entries));
}

void drop_foreign_recipes(Json& record) {
  for (Json& entry : record[kEntryTables.first]) drop_foreign_recipe(entry);
  if (!record.contains(kOtherEntries)) return;
  for (Json& others : record[kOtherEntries]) {
    for (Json& entry : others) drop_foreign_recipe(entry);
  }
}

void erase_entry(Json& record, const std::string& config_id, const Origin& origin) {
  std::vector<Json> entries = take_values(record, kEntryTables, config_id);
  std::erase_if(entries, [&](const Json& entry) { return origin_of(entry).matches(origin); });
  put_values(record, kEntryTables, config_id, std::move(entries));
}

void put_search(Json& record, const std::string& config_id, const Origin& origin,
                const Json& search) {
  std::vector<Json> searches = take_values(record, kSearchTables, config_id);
  const std::string hashes =
      search.is_object() ? text_of(search, "source_hash") : origin.source_hash + origin.case_hash;
  std::erase_if(searches,
                [&](const Json& old) { return is_search_for(old, hashes, origin.device_version); });
  // Only a suite's kernel has a case_hash, and only its earlier forms come back.
  searches.resize(std::min(searches.size(), origin.case_hash.empty() ? 0 : kMostEarlierSearches));
  if (search.is_object()) searches.insert(searches.begin(), search);
  put_values(record, kSearchTables, config_id, std::move(searches));
}

void merge_cases(Json& into, std::vector<Json>& records) {
  merge_tables(into, records, kEntryTables, merged_entries);
  merge_tables(into, records, kSearchTables, merged_searches);
}

}  // namespace lwstune::internal::inline runtime
