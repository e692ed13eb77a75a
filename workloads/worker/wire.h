// Workload values as they travel between the tuner and its worker.
#pragma once

#include <nlohmann/json.hpp>

#include "backends/device_version.h"
#include "backends/host/runner/build_folder.h"
#include "backends/host/runner/toolchain.h"
#include "base/diagnostic_json.h"
#include "runtime/database/entry.h"
#include "workloads/devices.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

using runtime::to_json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramSource, text, options, folder, request)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Toolchain, program, version, architecture, is_elsewhere)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Processor, architecture, features)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BaselineReview, is_judge, rejected_settings, is_outvoted, doubt,
                                   leaves_output_unwritten, is_stand_in, output_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceLimits, gpu, compute_units, max_group_size, max_item_sizes,
                                   local_bytes, has_int64)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClDevice, limits, memory_bytes, max_buffer_bytes,
                                   shares_host_memory)

// Without its handle, which means nothing in another process.
inline Json to_wire(const Device& device) {
  return {device.selector, to_json(device.id), device.opencl ? Json(*device.opencl) : Json(),
          device_version(device.id)};
}

inline Device device_from_wire(const Json& wire) {
  Device device{wire.at(0), device_from(wire.at(1)).value_or(DeviceId{})};
  if (!wire.at(2).is_null()) device.opencl = wire[2].get<ClDevice>();
  note_device_version(device.id, wire.at(3));
  return device;
}

// How a worker is to build functions. Null for a run that has none.
inline Json function_setup(const Toolchain& toolchain, const Processor& processor) {
  if (toolchain.program.empty()) return {};
  return {{"toolchain", toolchain}, {"processor", processor}, {"folder", own_build_folder()}};
}

inline Json to_wire(const Trial& trial) {
  return {trial.fault, trial.detail, trial.ns, trial.largest_group, trial.launches};
}

inline Trial trial_from_wire(const Json& wire) {
  return {wire.at(0), wire.at(1), wire.at(2), wire.at(3), wire.at(4)};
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

}  // namespace lwstune::internal::inline workloads
