// The machine that the device is in: its cores, clocks and temperature, and whether it is
// throttled. boards/host/ reads these from the system.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cores.h"
#include "base/error.h"

namespace lwstune::internal::inline tuner {

struct HostOptions {
  std::string cores;           // as --cores takes them
  double max_temperature = 0;  // in degrees Celsius; 0 for no limit
  std::string sysfs = "/sys";
};

class Host {
 public:
  virtual ~Host() = default;

  // That this process runs on.
  virtual const Cores& cores() const = 0;
  // Whether the machine has big and little ones.
  virtual bool mixes_cores() const = 0;
  // The cluster_name() of its cores.
  virtual std::string cluster() const = 0;
  // Of those cores; empty where the system does not say.
  virtual std::string governor() const = 0;
  // The GPU's and the memory's governors and clocks, by their names in the context of results.
  virtual std::map<std::string, std::string> clocks() const = 0;
  // Of the hottest sensor.
  virtual std::optional<double> temperature() const = 0;
  // What the user should know of the cores and the sensors.
  virtual std::vector<std::string> notes() const = 0;
  // What may spoil the times: a governor that moves a clock, or throttling that has begun.
  virtual std::vector<std::string> warnings(bool uses_gpu) const = 0;

  // Whether it is throttled or above the limit now, or has been throttled since the last call.
  virtual bool throttled() = 0;

  // Returns when it is within the limit, has stopped cooling, or `stop` says so.
  virtual void cool_down(const Warn& warn, const std::function<bool()>& stop) = 0;
};

}  // namespace lwstune::internal::inline tuner
