// Runs a family's search on a landscape that has a column for each size.
#pragma once

#include "tuner/simulate/simulate.h"

namespace lwstune::internal::inline tuner {

// Means over the seeds.
struct FamilySimulation {
  // The geometric mean, over the sizes, of the best time over the winner's. It is 0 for a seed that
  // leaves a size without a winner.
  double of_optimum = 0;
  double default_of_optimum = 0;
  double seconds = 0;
  double builds = 0;
};

// Fails for a size that has no time. `options.evaluations` does not apply.
FamilySimulation simulate_family(const Landscape& landscape, const std::vector<Params>& sizes,
                                 const SimulationOptions& options);

}  // namespace lwstune::internal::inline tuner
