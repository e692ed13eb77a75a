// The clock and the compilers of a replay.
#pragma once

#include <map>

#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// One compiler takes turns with the launches, as the worker's own does. Several run beside them.
class SimulatedHost {
 public:
  SimulatedHost(size_t compilers, double budget_seconds)
      : budget_seconds_(budget_seconds), free_at_(compilers) {}

  double seconds() const { return clock_.seconds(); }
  // Throws Stopped where the budget ends.
  void spend(double seconds);

  size_t compilers() const { return free_at_.size(); }
  void queue_build(const LaunchConfig& config, double seconds);
  std::optional<FinishedBuild> next_build(const Deadline& deadline);
  void cancel_builds();

 private:
  double budget_seconds_;
  SimulatedClock clock_;
  std::vector<double> free_at_;                  // for each compiler
  std::multimap<double, FinishedBuild> builds_;  // by when they end
};

}  // namespace lwstune::internal::inline workloads
