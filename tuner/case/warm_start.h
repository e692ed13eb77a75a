#pragma once

#include <vector>

#include "runtime/database/search.h"
#include "workloads/initial_design.h"

namespace lwstune::internal::inline tuner {

struct CaseIdentity {
  std::string config_id;
  // Of a case in a family.
  std::string name{};
  Params sizes{};
};

struct SimilarCase {
  double distance;
  std::string config_id;
};
// Those that have an entry in a device's record, the nearest first.
std::vector<SimilarCase> similar_cases(const Json& record, const CaseIdentity& one);

// Where a search starts: the case's own earlier winners, and then those of the most similar cases,
// on this hardware under any driver; and what other devices have found. With
// `learns_from_searches`, what was fast at the nearest sizes comes among the winners.
SearchStart warm_start_for(const Json& document, const DeviceId& device, const CaseIdentity& one,
                           const Origin& origin, bool learns_from_searches = false);

EarlierSearch as_earlier_search(const SearchProgress& search);

}  // namespace lwstune::internal::inline tuner
