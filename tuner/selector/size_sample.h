#pragma once

#include "backends/trial.h"
#include "spec/kernel/launch_formula.h"

namespace lwstune::internal::inline tuner {

// What is known at one covered size.
struct SizeSample {
  enum class Role {
    kSearched,  // with the search's rough times
    kDrawn,
    kHeldOut,  // it judges the selector, which learns nothing from it
    kAwkward,
  };
  SizeValues sizes;
  Role role;
  double weight = 1;
  // By choice. One that has failed is in `faults` instead.
  std::map<LaunchConfig, double> times{};
  std::map<LaunchConfig, Trial> faults{};
  double default_time = 0;
  double seconds = 0;  // that it has cost

  bool has_tried(const LaunchConfig& choice) const {
    return times.contains(choice) || faults.contains(choice);
  }
  double best_time() const {
    double best = INFINITY;
    for (const auto& [choice, time] : times) best = std::min(best, time);
    return best;
  }
};

// The formula of each choice that is being compared.
using Formulas = std::vector<const LaunchFormula*>;

}  // namespace lwstune::internal::inline tuner
