// What a family's other sizes say of each build's chance at one.
#pragma once

#include "tuner/family/family_model.h"

namespace lwstune::internal::inline tuner {

// The most promising first, since time may run out and each new best costs a check. It leaves out
// those that were far behind at the nearest sizes, if a launch of theirs would take long here.
std::vector<LaunchConfig> worth_timing(const std::vector<FamilyMember>& members, size_t member,
                                       std::span<const LaunchConfig> settings);

}  // namespace lwstune::internal::inline tuner
