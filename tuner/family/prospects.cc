#include "tuner/family/prospects.h"

#include <algorithm>
#include <ranges>

#include "runtime/database/similarity.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr size_t kWitnesses = 3;
constexpr size_t kLeastWitnessesAgainst = 2;
// Of the best's time, at each of them.
constexpr double kHopelessRatio = 1.6;
// A shorter one costs less than the model gains from it.
constexpr double kCostlyLaunchNs = 20e6;

// By setting, of the best's time.
std::map<LaunchConfig, double> ratios_in(const SearchProgress& search) {
  std::map<LaunchConfig, double> ratios;
  const double best = search.best_ratio();
  for (const auto& [config, trial] : search.trials) {
    if (!trial.ok()) continue;
    double& ratio = ratios.try_emplace(ratios.end(), setting_of(config), INFINITY)->second;
    ratio = std::min(ratio, trial.ratio / best);
  }
  return ratios;
}

}  // namespace

std::vector<LaunchConfig> worth_timing(const std::vector<FamilyMember>& members, size_t member,
                                       std::span<const LaunchConfig> settings) {
  const FamilyMember& own = members[member];
  std::vector<std::pair<double, const SearchProgress*>> others;
  for (const FamilyMember& other : members) {
    if (&other != &own &&
        other.search.trials.size() > std::max<size_t>(1, own.search.trials.size()))
      others.emplace_back(shape_distance(own.sizes, other.sizes), &other.search);
  }
  std::ranges::stable_sort(others, {}, [](const auto& one) { return one.first; });
  others.resize(std::min(others.size(), kWitnesses));
  std::vector<std::map<LaunchConfig, double>> witnesses;
  witnesses.reserve(others.size());
  for (const auto& [distance, search] : others) witnesses.push_back(ratios_in(*search));

  const double best_ns = own.search.control_ns * own.search.best_ratio();
  std::multimap<double, LaunchConfig> ranked;
  for (const LaunchConfig& setting : settings) {
    std::vector<double> ratios;
    for (const auto& witness : witnesses) {
      if (witness.contains(setting)) ratios.push_back(witness.at(setting));
    }
    if (own.search.has_tried(setting)) {
      ranked.emplace(INFINITY, setting);
      continue;
    }
    const double least = ratios.empty() ? kHopelessRatio : std::ranges::min(ratios);
    const bool is_hopeless = ratios.size() >= kLeastWitnessesAgainst && least > kHopelessRatio &&
                             least * best_ns > kCostlyLaunchNs;
    // A stored winner must be able to defend its place.
    if (!is_hopeless || (own.winner && setting_of(*own.winner) == setting))
      ranked.emplace(ratios.empty() ? least : (least + ratios.front()) / 2, setting);
  }
  std::vector<LaunchConfig> ordered;
  ordered.reserve(ranked.size());
  for (auto& [ratio, setting] : ranked) ordered.push_back(std::move(setting));
  return ordered;
}

}  // namespace lwstune::internal::inline tuner
