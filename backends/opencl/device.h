#pragma once

#include <string_view>
#include <vector>

#include "backends/opencl/api.h"
#include "spec/values/launch_geometry.h"

namespace lwstune::internal::inline backends {

struct ClDevice {
  cl_device_id handle = nullptr;
  DeviceId id;
  DeviceLimits limits;
  int64_t memory_bytes = 0;
  int64_t max_buffer_bytes = 0;
  bool shares_host_memory = false;
};

ClDevice describe_cl_device(cl_device_id handle);
bool has_extension(cl_device_id device, std::string_view name);

// In the loader's order. Fails where there is no OpenCL library.
std::vector<ClDevice> cl_devices();

Owned<cl_context> create_context(cl_device_id device);
Owned<cl_command_queue> create_profiling_queue(cl_context context, cl_device_id device);

}  // namespace lwstune::internal::inline backends
