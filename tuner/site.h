// Where `tune` and `bench` do their work: a device, and the machine that it is in.
#pragma once

#include <map>

#include "tuner/host/host.h"
#include "tuner/worker/remote.h"

namespace lwstune::internal {

struct SiteOptions {
  WorkerOptions worker;
  HostOptions host;
};

// What a run found when it began.
struct Setting {
  DeviceId device;
  std::string description;
  std::vector<std::string> notes;
  std::map<std::string, std::string> facts;  // for the context of results
};

Setting describe_setting(const RemoteWorkload& workload, const Host& host);

class SiteObserver {
 public:
  virtual ~SiteObserver() = default;
  virtual void started(const Setting& setting) = 0;
  virtual void warn(const std::string& message) = 0;
};

}  // namespace lwstune::internal
