// Holds what a database has against the suites as they are now. It needs no device.
#pragma once

#include <map>

#include "workloads/case.h"

namespace lwstune::internal::inline tuner {

enum class Standing {
  kCurrent,
  kStale,     // made for another source, or another form of the case
  kOrphaned,  // no suite has its case
};

class SuiteIndex {
 public:
  explicit SuiteIndex(const std::vector<CasePtr>& cases);

  // For an entry or a search in `record`.
  Standing of_result(const Json& record, const std::string& config_id, const Json& result) const;
  // That of the best of the case's entries.
  Standing of_case(const Json& record, const std::string& config_id) const;
  // The mark of a removed one is current for as long as its kernel has `covers`.
  Standing of_selector(const Json& record, const std::string& name, const Json& selector) const;

  // The cases that run on that kind of device, but have no well-formed entry.
  std::vector<std::string> missing_cases(const Json& record) const;
  std::vector<std::string> missing_selectors(const Json& record) const;

 private:
  std::map<std::string, CasePtr> cases_;
  std::map<std::string, CasePtr> covered_;  // one size of each family with `covers`, by its name
};

}  // namespace lwstune::internal::inline tuner
