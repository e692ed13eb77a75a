#pragma once

#include "workloads/landscape/landscape.h"

namespace lwstune::internal {

struct Simulation {
  // Means over the seeds of the best time over the time found, which is 0 if all failed.
  double of_optimum = 0;
  double random_of_optimum = 0;
  std::vector<std::vector<size_t>> traces;  // for each seed, the rows in the order of evaluation
};

// Runs the tuner's own search on recorded times, with seeds 0 to `seeds` - 1.
Simulation simulate(const Landscape& landscape, size_t evaluations, size_t seeds);

}  // namespace lwstune::internal
