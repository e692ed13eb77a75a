// The initial design: the candidates that a search tries before it has a model to choose by.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spec/kernel/space.h"

namespace lwstune::internal::inline workloads {

// What a search of the same kernel found on another device, or before an edit. The fastest first.
struct EarlierTrial {
  LaunchConfig config;
  double speed;  // as a share of the best's; 0 for a failure
};
using EarlierSearch = std::vector<EarlierTrial>;

struct SearchStart {
  std::vector<LaunchConfig> hints{};  // winners of similar cases, the most similar first
  uint64_t seed = 0;
  bool is_of_one_family = false;  // the hints are from other sizes of this very kernel
  std::vector<EarlierSearch> earlier{};
  // The winner before an edit. It stays unless it fails, or loses the paired test.
  std::optional<LaunchConfig> incumbent{};
};

// The default, the winners of similar cases and each variant's best guess.
std::vector<Point> initial_design(const Space& space, const SearchStart& start);

// Random candidates for the compilers that the initial design leaves idle, up to `programs` in all.
// The same seed gives the same ones, so they can be compiled ahead.
std::vector<Point> random_fill(const Space& space, const std::vector<Point>& design, uint64_t seed,
                               size_t programs);

}  // namespace lwstune::internal::inline workloads
