#include "tuner/upkeep/prune.h"

#include <nlohmann/json.hpp>

#include <set>

#include "runtime/database/record.h"

namespace lwstune::internal::inline tuner {
namespace {

using Fields = std::set<std::string_view>;

void prune_record(Json& record, const SuiteIndex& suites, PruneReport& report) {
  const auto is_needed = [&](const std::string& config_id, const Json& result) {
    const Standing standing = suites.of_result(record, config_id, result);
    return standing == Standing::kCurrent ||
           (standing == Standing::kStale &&
            suites.of_case(record, config_id) != Standing::kCurrent);
  };
  filter_searches(record, is_needed);
  filter_entries(record, [&](const std::string& id, const Json& entry) {
    const bool keeps = is_needed(id, entry);
    ++(keeps ? report.kept : report.dropped);
    if (keeps && suites.of_result(record, id, entry) == Standing::kStale) ++report.stale;
    return keeps;
  });
  filter_selectors(record, [&](const std::string& name, const Json& one) {
    return suites.of_selector(record, name, one) == Standing::kCurrent;
  });
}

void keep_only(Json& value, const Fields& fields) {
  if (!value.is_object()) return;
  std::erase_if(value.get_ref<Json::object_t&>(),
                [&](const auto& item) { return !fields.contains(item.first); });
}

void strip_entry(Json& entry) {
  // The date ranks stale entries, and the times say whether a winner is worth borrowing.
  static const Fields fields{
      "variant",        "params",    "lws",  "by_index", "family",          "recipe",
      "source_hash",    "case_hash", "date", "time_ns",  "default_time_ns", "device_version",
      "baseline_failed"};
  keep_only(entry, fields);
}

void drop_empty_records(Json& document) {
  std::erase_if(document["devices"].get_ref<Json::array_t&>(), [](const Json& record) {
    return record["entries"].empty() && !record.contains("searches") &&
           !record.contains(kSelectors);
  });
}

}  // namespace

PruneReport prune(Json& document, const SuiteIndex& suites) {
  PruneReport report;
  for (Json& record : document["devices"]) prune_record(record, suites, report);
  drop_empty_records(document);
  return report;
}

void strip_for_shipping(Json& document) {
  keep_only(document, {"format", "version", "devices", "families"});
  for (Json& record : document["devices"]) {
    keep_only(record, {"backend", "name", "vendor", "driver", "compute_units", "entries",
                       kOtherEntries, kSelectors, kOtherSelectors});
    for (Json& entry : record["entries"]) strip_entry(entry);
    if (!record.contains(kOtherEntries)) continue;
    for (Json& others : record[kOtherEntries]) std::ranges::for_each(others, strip_entry);
  }
  drop_empty_records(document);
}

bool is_stripped(const Json& document) {
  Json stripped = document;
  strip_for_shipping(stripped);
  return stripped == document;
}

}  // namespace lwstune::internal::inline tuner
