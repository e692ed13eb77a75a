// The host as Linux describes it under /sys.
#pragma once

#include "base/clusters.h"
#include "base/error.h"
#include "boards/host/devfreq.h"
#include "boards/host/pi_firmware.h"
#include "boards/host/thermal_zones.h"
#include "tuner/suite/host.h"

namespace lwstune::internal::inline boards {

class SysfsHost final : public Host {
 public:
  // Pins this process. Make it before any worker.
  explicit SysfsHost(HostOptions options);

  const Cores& cores() const override { return cores_; }
  bool mixes_cores() const override { return !big_.empty(); }
  std::string cluster() const override { return cluster_name(cores_, options_.sysfs); }
  std::string governor() const override;
  std::map<std::string, std::string> clocks() const override { return devfreq_.facts(); }
  std::optional<double> temperature() const override { return zones_.hottest(); }
  std::vector<std::string> notes() const override;
  std::vector<std::string> warnings(bool uses_gpu) const override;
  bool throttled() override;
  void cool_down(const Warn& warn, const std::function<bool()>& stop) override;

 private:
  int64_t sum_over_cores(const char* file) const;

  HostOptions options_;
  Cores big_;
  Cores cores_;
  Devfreq devfreq_;
  PiFirmware firmware_;
  ThermalZones zones_;
  std::vector<std::string> cooling_states_;
  int64_t throttle_events_ = 0;
  int64_t highest_clock_limit_ = 0;
  double coolest_reachable_ = 0;  // where waiting has been given up
};

}  // namespace lwstune::internal::inline boards
