// Runs a family's search on a landscape that has a column for each size.
#pragma once

#include "runtime/database/document.h"
#include "runtime/database/selector.h"
#include "tuner/simulate/simulate.h"
#include "workloads/case.h"

namespace lwstune::internal::inline tuner {

// Means over the seeds.
struct FamilySimulation {
  // The geometric mean, over the sizes, of the best time over the winner's. It is 0 for a seed that
  // leaves a size without a winner.
  double of_optimum = 0;
  double default_of_optimum = 0;
  double seconds = 0;
  double builds = 0;
  double builds_in_use = 0;

  // At the recording's other sizes that are covered. A miss, or a launch that has no time there,
  // counts as the default.
  SelectorQuality selected{};
  double misses = 0;
  double failures = 0;

  // What the first seed would store.
  std::vector<Update> updates{};
  std::optional<Selector> selector{};
};

// `cases` are one family's. Fails for one that has no time. `options.evaluations` does not apply.
FamilySimulation simulate_family(const Landscape& landscape, const std::vector<CasePtr>& cases,
                                 const SimulationOptions& options, size_t max_builds = 0);

// A database with the first seed's result, as `tune` would add it.
void store_simulation(const std::string& path, const FamilySimulation& simulation,
                      const std::vector<CasePtr>& cases, const RecordedCase& about);

}  // namespace lwstune::internal::inline tuner
