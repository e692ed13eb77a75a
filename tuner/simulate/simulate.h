// Runs the tuner itself on a recorded landscape, with its stop rule and its compilers.
#pragma once

#include <cmath>
#include <functional>
#include <span>

#include "runtime/database/entry.h"
#include "workloads/replay/replay.h"

namespace lwstune::internal::inline tuner {

struct SimulationOptions {
  Mode mode = Mode::kNormal;
  SimulatedHost::Compilers compilers{};
  // With either of these, the search goes on until it is reached.
  double budget_seconds = INFINITY;
  std::optional<int64_t> evaluations{};
  size_t seeds = 1;  // counted from 0
};

// Means over the seeds.
struct Simulation {
  // The best time over the winner's, which is 0 where there is no winner.
  double of_optimum = 0;
  // The same for as many rows, drawn at random.
  double random_of_optimum = 0;
  double seconds = 0;
  double evaluations = 0;
  std::vector<std::vector<Replay::Evaluation>> traces;  // for each seed
};

// On all cores.
void for_each_seed(const SimulationOptions& options, const std::function<void(uint64_t)>& run);

// Each of `before` is first searched as another device, with no budget and at no charge.
Simulation simulate(const Landscape& landscape, const SimulationOptions& options,
                    std::span<const Landscape> before = {});

}  // namespace lwstune::internal::inline tuner
