#include "workloads/initial_design.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace lwstune::internal {

InitialDesign initial_design(const std::vector<LaunchConfig>& candidates,
                             const SearchStart& start) {
  // Each may cost a build, and the more distant ones seldom win.
  constexpr size_t kMostHints = 3;
  std::vector<size_t> first{0};
  for (const LaunchConfig& hint : start.hints) {
    const auto i = static_cast<size_t>(std::ranges::find(candidates, hint) - candidates.begin());
    if (i < candidates.size() && std::ranges::count(first, i) == 0) first.push_back(i);
    if (first.size() > kMostHints) break;
  }
  for (size_t i = 1; i < candidates.size(); ++i) {
    if (candidates[i].variant != candidates[i - 1].variant) first.push_back(i);
  }
  std::vector<size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(start.seed));
  order.insert(order.begin(), first.begin(), first.end());
  return {first, order};
}

}  // namespace lwstune::internal
