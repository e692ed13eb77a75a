#include "tuner/suite/suspects.h"

#include <algorithm>

namespace lwstune::internal::inline tuner {
namespace {

constexpr uint64_t kNoGroup = UINT64_MAX;
constexpr uint64_t kDriversGroup = kNoGroup - 1;

uint64_t group_of(const LaunchConfig& config) {
  if (!config.lws) return kDriversGroup;
  const auto [x, y, z] = *config.lws;
  return uint64_t{x} * y * z;
}

}  // namespace

void Suspects::note(const std::string& family, const LaunchConfig& config, Fault fault) {
  if (!is_bad_output(fault)) return;
  uint64_t& least =
      least_unstable_group_.try_emplace({family, setting_of(config)}, kNoGroup).first->second;
  if (fault == Fault::kUnstable) least = std::min(least, group_of(config));
}

// Larger groups only make a race between groups rarer. Smaller ones may truly be free of it, as
// where a local array is too short for the larger.
Suspicion Suspects::of(const std::string& family, const LaunchConfig& config) const {
  const auto found = least_unstable_group_.find({family, setting_of(config)});
  if (found == least_unstable_group_.end()) return Suspicion::kNone;
  return group_of(config) >= found->second ? Suspicion::kUnstableElsewhere
                                           : Suspicion::kWrongElsewhere;
}

}  // namespace lwstune::internal::inline tuner
