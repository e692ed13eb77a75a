// After a family's sizes have been searched: the few builds that serve them together, and the
// selector among those.
#pragma once

#include "tuner/family/tune_family.h"
#include "tuner/selector/selector_maker.h"

namespace lwstune::internal::inline tuner {

struct BuildChoice {
  const Case& family;     // any of its cases
  size_t max_builds = 0;  // for the winners too; with 0 they stay as they are
  DeviceLimits limits{};
  DrawnSizes* drawn = nullptr;

  // For a member whose winner is one of the chosen builds already.
  std::function<void(size_t member)> on_kept{};
  // Perhaps several times, each with a better one. None takes the last one back.
  std::function<void(std::optional<Selector>)> on_selector{};
  Warn warn{};
};

// Of a family's time, the share that its search may take first.
double search_share(bool has_selector, size_t max_builds);

// Returns why there is no selector, if one was wanted.
std::optional<Error> choose_builds(FamilyWorkload& workload, const FamilyOptions& options,
                                   const BuildChoice& choice, std::vector<FamilyMember>& members);

}  // namespace lwstune::internal::inline tuner
