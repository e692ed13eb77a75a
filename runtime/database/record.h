// One device's record in a database.
//
// A merge cannot know which source is today's, or which driver a board has. So a case has one entry
// in `entries`, and may have more in `other_entries`; likewise `searches` and `other_searches`.
// Selectors are kept so too, by their family's name.
#pragma once

#include <functional>
#include <vector>

#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

constexpr const char* kOtherEntries = "other_entries";
constexpr const char* kOtherSearches = "other_searches";
constexpr const char* kSelectors = "selectors";
constexpr const char* kOtherSelectors = "other_selectors";

// The one in `entries` first, and then the better founded.
std::vector<const Json*> entries_of(const Json& record, const std::string& config_id);

// The latest first.
std::vector<const Json*> searches_of(const Json& record, const std::string& config_id);

// Those that are for another source or version of the device than any before them.
std::vector<const Json*> entries_of_other_origin(const Json& record, const std::string& config_id);

// Null where there is none.
const Json& find_entry(const Json& record, const std::string& config_id, const Origin& origin);
const Json& find_search(const Json& record, const std::string& config_id, const Origin& origin);

// The result of a search. It becomes the case's first entry, and those of other origins stay behind
// it. Unless forced, it does not replace one of its own origin that outranks it.
void put_entry(Json& record, const std::string& config_id, Json entry, bool force);
// Makes one of the other entries the case's first. Nothing is dropped.
void promote_entry(Json& record, const std::string& config_id, const Json& entry);
// Sets `fields` in each of the case's entries that has the winner and hashes of `winner`. A null
// one is removed.
void amend_entries(Json& record, const std::string& config_id, const Json& winner,
                   const Json& fields);
void erase_entry(Json& record, const std::string& config_id, const Origin& origin);
// A null one erases that of `origin`. The latest few of other origins stay.
void put_search(Json& record, const std::string& config_id, const Origin& origin,
                const Json& search);

// One for each source, the newest first.
std::vector<const Json*> selectors_of(const Json& record, const std::string& name);
void put_selector(Json& record, const std::string& name, const Json& selector);

// Each keeps, in their order, the values that `keeps` accepts. It gets a config_id or a family's
// name, and sees the record as it was.
using KeepsValue = std::function<bool(const std::string& key, const Json& value)>;
void filter_entries(Json& record, const KeepsValue& keeps);
void filter_searches(Json& record, const KeepsValue& keeps);
void filter_selectors(Json& record, const KeepsValue& keeps);

// Takes all those tables out of each of `records`.
void merge_cases(Json& into, std::vector<Json>& records);

}  // namespace lwstune::internal::inline runtime
