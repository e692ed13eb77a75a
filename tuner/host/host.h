// The machine round the device: its cores, its temperature, and whether it is holding back.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/host/cores.h"

namespace lwstune::internal {

struct HostOptions {
  std::string cores;           // as choose_cores() takes them
  double max_temperature = 0;  // in degrees Celsius; 0 for no limit
  std::string sysfs = "/sys";
};

class Host {
 public:
  // Pins this process. Make it before any worker.
  explicit Host(HostOptions options);

  const Cores& cores() const { return cores_; }
  bool mixes_cores() const { return !big_.empty(); }
  // Of those cores; empty where the system does not say.
  std::string governor() const;
  // Of the hottest sensor.
  std::optional<double> temperature() const;
  // What the user should know of the cores and the sensors.
  std::vector<std::string> notes() const;

  // Whether it is throttled or above the limit now, or has been throttled since the last call.
  bool throttled();

  // Returns when it is within the limit, has stopped cooling, or `stop` says so.
  void cool_down(const std::function<void(const std::string&)>& warn,
                 const std::function<bool()>& stop);

 private:
  int64_t sum_over_cores(const char* file) const;

  HostOptions options_;
  Cores big_;
  Cores cores_;
  std::vector<std::string> sensors_;
  std::vector<std::pair<std::string, int64_t>> passive_trips_;  // a sensor, and where it throttles
  std::vector<std::string> brakes_;
  int64_t throttle_events_ = 0;
  int64_t highest_clock_limit_ = 0;
  double coolest_reachable_ = 0;  // where waiting has been given up
};

}  // namespace lwstune::internal
