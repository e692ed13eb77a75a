// One case made ready for its three benchmarks.
#pragma once

#include <array>

#include "bench/results/role.h"
#include "lwstune/lookup.h"
#include "tuner/measure/sampler.h"
#include "tuner/worker/remote.h"
#include "tuner/workload/case.h"

namespace lwstune::internal {

struct Contender {
  LaunchConfig config;
  std::string source;  // for `tuned`, what kind of answer the lookup gave
  Trial trial;         // why it cannot be timed, if it cannot
  int launches = 1;    // in a batch
};

class CaseBench {
 public:
  // Opens the case in `workload`, and checks the outputs.
  CaseBench(const Case& one, const Database& database, RemoteWorkload& workload);

  const Contender& contender(Role role) const { return contenders_[static_cast<size_t>(role)]; }
  Clock clock() const { return clock_; }

  // Launches a batch. A failure stays with the contender.
  Trial time(Role role);

 private:
  void choose(const Case& one, const Database& database, const DeviceId& device);
  void warm_up();

  Workload& workload_;
  std::array<Contender, kRoles.size()> contenders_;
  std::vector<LaunchConfig> copies_;
  Clock clock_ = Clock::kDevice;
};

}  // namespace lwstune::internal
