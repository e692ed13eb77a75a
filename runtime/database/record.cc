#include "runtime/database/record.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace lwstune::internal::inline runtime {
namespace {

struct TablePair {
  const char* first;
  const char* others;
};
// Searches are far larger than winners, which all stay.
constexpr size_t kMostEarlierSearches = 15;
constexpr TablePair kEntryTables{"entries", kOtherEntries};
constexpr TablePair kSelectorTables{kSelectors, kOtherSelectors};
constexpr TablePair kSearchTables{"searches", kOtherSearches};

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
  for (const char* table : {kEntryTables.others, kSearchTables.first, kSearchTables.others,
                            kSelectors, kOtherSelectors}) {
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
    return std::pair(member(search, "trials").size(), compact_json(search));
  });
  std::set<Origin> seen;
  std::vector<Json> kept;
  for (Json& search : all) {
    if (seen.insert(origin_of(search)).second) kept.push_back(std::move(search));
  }
  return kept;
}

std::vector<Json> merged_selectors(std::vector<Json> all) {
  std::ranges::sort(all, std::greater(), [](const Json& selector) {
    return std::tuple(text_of(selector, "date"), selector.contains("removed"),
                      compact_json(selector));
  });
  std::set<std::string> seen;
  std::erase_if(all,
                [&](const Json& one) { return !seen.insert(text_of(one, "source_hash")).second; });
  return all;
}

// An editor may have erased a case and left its other values.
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

void filter_tables(Json& record, TablePair tables, const KeepsValue& keeps) {
  drop_strays(record, tables);
  std::map<std::string, std::vector<Json>> kept;
  for (const auto& item : member(record, tables.first).items()) {
    std::vector<Json>& values = kept[item.key()];
    for (const Json* value : values_of(record, tables, item.key())) {
      if (keeps(item.key(), *value)) values.push_back(*value);
    }
  }
  for (auto& [id, values] : kept) {
    take_values(record, tables, id);
    put_values(record, tables, id, std::move(values));
  }
}

const Json& first_match(const std::vector<const Json*>& values, const Origin& origin) {
  static const Json missing;
  const auto found = std::ranges::find_if(
      values, [&](const Json* one) { return origin_of(*one).matches(origin); });
  return found == values.end() ? missing : **found;
}

}  // namespace

std::vector<const Json*> entries_of(const Json& record, const std::string& config_id) {
  return values_of(record, kEntryTables, config_id);
}

std::vector<const Json*> searches_of(const Json& record, const std::string& config_id) {
  return values_of(record, kSearchTables, config_id);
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
  return first_match(entries_of(record, config_id), origin);
}

const Json& find_search(const Json& record, const std::string& config_id, const Origin& origin) {
  return first_match(searches_of(record, config_id), origin);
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
  std::erase_if(entries, [&](const Json& old) {
    return !config_from(old) || origin_of(old).matches(origin);
  });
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

void amend_entries(Json& record, const std::string& config_id, const Json& winner,
                   const Json& fields) {
  const Origin origin{text_of(winner, "source_hash"), text_of(winner, "case_hash")};
  std::vector<Json> entries = take_values(record, kEntryTables, config_id);
  for (Json& held : entries) {
    if (!config_from(held) || config_from(held) != config_from(winner) ||
        !origin_of(held).matches(origin))
      continue;
    for (const auto& [key, value] : fields.items()) {
      held[key] = value;
      if (value.is_null()) held.erase(key);
    }
  }
  put_values(record, kEntryTables, config_id, std::move(entries));
}

void erase_entry(Json& record, const std::string& config_id, const Origin& origin) {
  std::vector<Json> entries = take_values(record, kEntryTables, config_id);
  std::erase_if(entries, [&](const Json& entry) { return origin_of(entry).matches(origin); });
  put_values(record, kEntryTables, config_id, std::move(entries));
}

void put_search(Json& record, const std::string& config_id, const Origin& origin,
                const Json& search) {
  std::vector<Json> searches = take_values(record, kSearchTables, config_id);
  std::erase_if(searches, [&](const Json& old) { return origin_of(old).matches(origin); });
  // Only a suite's kernel has a case_hash, and only its earlier forms come back.
  searches.resize(std::min(searches.size(), origin.case_hash.empty() ? 0 : kMostEarlierSearches));
  if (search.is_object()) searches.insert(searches.begin(), search);
  put_values(record, kSearchTables, config_id, std::move(searches));
}

std::vector<const Json*> selectors_of(const Json& record, const std::string& name) {
  return values_of(record, kSelectorTables, name);
}

void put_selector(Json& record, const std::string& name, const Json& selector) {
  const std::string source_hash = text_of(selector, "source_hash");
  std::vector<Json> selectors = take_values(record, kSelectorTables, name);
  std::erase_if(selectors,
                [&](const Json& old) { return text_of(old, "source_hash") == source_hash; });
  selectors.insert(selectors.begin(), selector);
  put_values(record, kSelectorTables, name, std::move(selectors));
}

void filter_entries(Json& record, const KeepsValue& keeps) {
  filter_tables(record, kEntryTables, keeps);
}

void filter_searches(Json& record, const KeepsValue& keeps) {
  filter_tables(record, kSearchTables, keeps);
}

void filter_selectors(Json& record, const KeepsValue& keeps) {
  filter_tables(record, kSelectorTables, keeps);
}

void merge_cases(Json& into, std::vector<Json>& records) {
  merge_tables(into, records, kEntryTables, merged_entries);
  merge_tables(into, records, kSearchTables, merged_searches);
  merge_tables(into, records, kSelectorTables, merged_selectors);
}

}  // namespace lwstune::internal::inline runtime
