#include "tuner/upkeep/suite_index.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "runtime/database/record.h"

namespace lwstune::internal::inline tuner {

SuiteIndex::SuiteIndex(const std::vector<CasePtr>& cases) {
  for (const CasePtr& one : cases) {
    cases_.emplace(one->config_id, one);
    if (covers_of(*one) != nullptr) covered_.emplace(one->name, one);
  }
}

Standing SuiteIndex::of_result(const Json& record, const std::string& config_id,
                               const Json& result) const {
  const std::string backend = text_of(record, "backend");
  const auto found = cases_.find(config_id);
  if (found == cases_.end() || !found->second->runs_on(backend)) return Standing::kOrphaned;
  const Case& one = *found->second;
  return origin_of(result).matches({one.source_hash(backend), one.case_hash}) ? Standing::kCurrent
                                                                              : Standing::kStale;
}

Standing SuiteIndex::of_case(const Json& record, const std::string& config_id) const {
  Standing best = Standing::kOrphaned;
  for (const Json* entry : entries_of(record, config_id))
    best = std::min(best, of_result(record, config_id, *entry));
  return best;
}

Standing SuiteIndex::of_selector(const Json& record, const std::string& name,
                                 const Json& selector) const {
  const std::string backend = text_of(record, "backend");
  const auto found = covered_.find(name);
  if (found == covered_.end() || !found->second->runs_on(backend)) return Standing::kOrphaned;
  if (selector.contains("removed")) return Standing::kCurrent;
  const Case& one = *found->second;
  return is_selector_for(one, {one.source_hash(backend)}, origin_of(selector),
                         text_of(selector, "family"))
             ? Standing::kCurrent
             : Standing::kStale;
}

std::vector<std::string> SuiteIndex::missing_cases(const Json& record) const {
  const std::string backend = text_of(record, "backend");
  std::vector<std::string> missing;
  for (const auto& [config_id, one] : cases_) {
    if (one->runs_on(backend) && !config_from(member(record["entries"], config_id)))
      missing.push_back(config_id);
  }
  return missing;
}

std::vector<std::string> SuiteIndex::missing_selectors(const Json& record) const {
  std::vector<std::string> missing;
  for (const auto& [name, one] : covered_) {
    if (one->runs_on(text_of(record, "backend")) && selectors_of(record, name).empty())
      missing.push_back(name);
  }
  return missing;
}

}  // namespace lwstune::internal::inline tuner
