// Workload values as they travel between the tuner and its worker.
#pragma once

#include <nlohmann/json.hpp>

#include "tuner/database/entry.h"
#include "tuner/workload/workload.h"

namespace lwstune::internal {

inline Json to_wire(const Trial& trial) {
  return {trial.fault, trial.detail, trial.ns, trial.largest_group};
}

inline Trial trial_from_wire(const Json& wire) {
  return {wire.at(0), wire.at(1), wire.at(2), wire.at(3)};
}

inline Json to_wire(const std::vector<LaunchConfig>& configs) {
  Json wire = Json::array();
  for (const LaunchConfig& config : configs) wire.push_back(to_json(config));
  return wire;
}

inline LaunchConfig config_from_wire(const Json& wire) {
  return config_from(wire).value_or(LaunchConfig{});
}

inline std::vector<LaunchConfig> configs_from_wire(const Json& wire) {
  std::vector<LaunchConfig> configs;
  for (const Json& config : wire) configs.push_back(config_from_wire(config));
  return configs;
}

}  // namespace lwstune::internal
