// Where `tune` and `bench` do their work: a device, and the machine that it is in.
#pragma once

#include <map>

#include "tuner/suite/host.h"
#include "workloads/worker/remote.h"

namespace lwstune::internal::inline tuner {

// What a run found when it began.
struct RunContext {
  DeviceId device;
  std::string description;
  std::vector<std::string> notes;
  std::map<std::string, std::string> facts;  // for the context of results
  std::vector<std::string> warnings{};
};

RunContext describe_run(const RemoteWorkload& workload, const Host& host);

class RunObserver {
 public:
  virtual ~RunObserver() = default;
  virtual void started(const RunContext& context) = 0;
  virtual void warn(const std::string& message) = 0;
};

}  // namespace lwstune::internal::inline tuner
