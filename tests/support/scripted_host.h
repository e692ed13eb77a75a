#pragma once

#include "workloads/workload.h"

namespace lwstune::testing {

struct HostCosts {
  double build_seconds = 0;
  double check_seconds = 0;
  double call_seconds = 0;  // of taking a sample, beyond its launches
};

// The tuner plans by the wall time of builds, checks and samples. While one of these exists, its
// thread's stopwatches move only by `costs` and the launches' times, so a seed has one outcome.
class ScriptedHost final : public internal::Workload {
 public:
  ScriptedHost(internal::Workload& device, HostCosts costs) : device_(device), costs_(costs) {}

  internal::SpeedBound speed_bound() const override { return device_.speed_bound(); }
  internal::SpacePtr space() override { return device_.space(); }
  std::vector<LaunchConfig> copies() override { return device_.copies(); }
  LaunchConfig default_candidate() override { return device_.default_candidate(); }
  size_t compilers() const override { return device_.compilers(); }
  internal::Trial build(const LaunchConfig& config) override;
  internal::Trial time(const LaunchConfig& config, int launches, internal::Clock clock) override;
  internal::Trial check(const LaunchConfig& config) override;

 private:
  internal::Workload& device_;
  HostCosts costs_;
  internal::SimulatedClock clock_;
};

}  // namespace lwstune::testing
