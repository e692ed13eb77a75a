// The initial design: the candidates that a search tries before it has a model to choose by.
#pragma once

#include <cstdint>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

struct SearchStart {
  std::vector<LaunchConfig> hints{};  // winners of similar cases, the most similar first
  uint64_t seed = 0;
};

struct InitialDesign {
  // The default, the winners of similar cases and each variant's best guess.
  std::vector<size_t> first;
  // Those, and then all at random, to fill the first round of builds.
  std::vector<size_t> order;
};

InitialDesign initial_design(const std::vector<LaunchConfig>& candidates, const SearchStart& start);

}  // namespace lwstune::internal
