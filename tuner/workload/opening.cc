#include "tuner/workload/opening.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace lwstune::internal {

Opening opening_of(const std::vector<LaunchConfig>& candidates,
                   const std::vector<LaunchConfig>& hints, uint64_t seed) {
  constexpr size_t kMostHints = 3;
  std::vector<size_t> first{0};
  for (const LaunchConfig& hint : hints) {
    const auto i = static_cast<size_t>(std::ranges::find(candidates, hint) - candidates.begin());
    if (i < candidates.size() && std::ranges::count(first, i) == 0) first.push_back(i);
    if (first.size() > kMostHints) break;
  }
  for (size_t i = 1; i < candidates.size(); ++i) {
    if (candidates[i].variant != candidates[i - 1].variant) first.push_back(i);
  }
  std::vector<size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(seed));
  order.insert(order.begin(), first.begin(), first.end());
  return {first, order};
}

}  // namespace lwstune::internal
