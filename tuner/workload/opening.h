// The order in which a case's candidates are taken up before any has been timed.
#pragma once

#include <cstdint>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

struct Opening {
  // The default, the winners of similar cases and each variant's best guess.
  std::vector<size_t> first;
  // Those, and then all at random, to fill the first round of builds.
  std::vector<size_t> order;
};

Opening opening_of(const std::vector<LaunchConfig>& candidates,
                   const std::vector<LaunchConfig>& hints, uint64_t seed);

}  // namespace lwstune::internal
