#include "tuner/findings/family_times.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/database/similarity.h"
#include "spec/kernel/launch_formula.h"
#include "spec/kernel/parse_context.h"

namespace lwstune::internal::inline tuner {
namespace {

// These bound the work for a very large family.
constexpr size_t kMostDonors = 64;
constexpr size_t kMostEstimatedBuilds = 256;
constexpr double kLeastEstimatedRatio = 1.02;

// Of the builds that were near the best somewhere, each at a local size that worked.
std::map<LaunchConfig, LaunchFormula> formulas_of(const Json& family,
                                                  std::span<const SearchedSize> searched) {
  std::map<LaunchConfig, LaunchFormula> formulas;
  const size_t for_a_size = std::max<size_t>(4, kMostEstimatedBuilds / searched.size());
  for (const SearchedSize& size : searched) {
    for (const LaunchConfig& config : size.search->fastest(for_a_size)) {
      if (formulas.size() == kMostEstimatedBuilds || formulas.contains(build_of(config))) continue;
      std::ignore = to_status([&] {
        formulas.try_emplace(build_of(config), family, size.sizes, ReadOptions().limits(), config);
      });
    }
  }
  return formulas;
}

SizeTimes relative_to_best(const SearchedSize& size) {
  SizeTimes times = build_times_in(*size.search, size.weight);
  const double best = size.search->best_ratio();
  for (auto& [build, time] : times.times) time /= best;
  return times;
}

}  // namespace

std::vector<SizeTimes> estimated_times(const Json& family, std::span<const SearchedSize> searched) {
  std::vector<SizeTimes> timed;
  std::ranges::transform(searched, std::back_inserter(timed), relative_to_best);
  if (searched.size() < 2) return timed;
  const std::map<LaunchConfig, LaunchFormula> formulas = formulas_of(family, searched);
  std::vector<SizeTimes> estimated = timed;
  for (size_t i = 0; i < searched.size(); ++i) {
    if (timed[i].times.empty() || searched[i].sizes.size() != searched.front().sizes.size())
      continue;
    std::multimap<double, const SizeTimes*> donors;
    for (size_t other = 0; other < searched.size(); other += 1 + searched.size() / kMostDonors)
      donors.emplace(shape_distance(searched[i].sizes, searched[other].sizes), &timed[other]);
    std::set<LaunchConfig> tried;
    for (const auto& [config, trial] : searched[i].search->trials) tried.insert(build_of(config));
    std::ranges::transform(searched[i].search->illegal, std::inserter(tried, tried.end()),
                           build_of);
    SizeValues sizes;
    for (const auto& [name, size] : searched[i].sizes) sizes.push_back(size);
    for (const auto& [build, formula] : formulas) {
      if (tried.contains(build) || !formula.candidate_at(sizes)) continue;
      for (const auto& [distance, donor] : donors) {
        if (!donor->times.contains(build)) continue;
        estimated[i].times[build] = std::max(kLeastEstimatedRatio, donor->times.at(build));
        break;
      }
    }
  }
  return estimated;
}

}  // namespace lwstune::internal::inline tuner
