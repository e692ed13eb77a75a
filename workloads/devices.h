// The devices as the command line names them.
#pragma once

#include <optional>

#include "backends/opencl/device.h"

namespace lwstune::internal::inline workloads {

struct Device {
  std::string selector;  // "cl:N" or "cpu"
  DeviceId id;
  std::optional<ClDevice> opencl{};

  DeviceLimits limits() const;
};

DeviceLimits host_limits(int64_t cores);

struct DeviceList {
  std::vector<Device> devices;      // the OpenCL ones, and then the CPU
  std::vector<std::string> advice;  // what is missing, and how to mend it
};

DeviceList list_devices();

// `wanted` is a selector, part of an OpenCL device's name, or empty for the first GPU, else the
// first OpenCL device, else the CPU. The result is a list of one.
DeviceList choose_device(const std::string& wanted);

// For example "cl:0 NVIDIA H100 80GB HBM3 (driver 580.1, 132 compute units)".
std::string describe(const Device& device);

}  // namespace lwstune::internal::inline workloads
