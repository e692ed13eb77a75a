#pragma once

#include <string_view>
#include <vector>

#include "kernels/opencl/api.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal {

// What decides which launches are legal and which is the default. A plain value, so that planning
// needs no device.
struct ClLimits {
  bool gpu = true;
  int64_t compute_units = 1;
  int64_t max_group_size = 256;
  LocalSize max_item_sizes{256, 256, 256};
  int64_t local_bytes = 32768;
};

struct ClDevice {
  cl_device_id handle = nullptr;
  DeviceId id;
  ClLimits limits;
  int64_t memory_bytes = 0;
  int64_t max_buffer_bytes = 0;
  bool shares_host_memory = false;
  bool has_int64 = true;
};

ClDevice describe_cl_device(cl_device_id handle);
bool has_extension(cl_device_id device, std::string_view name);

// In the loader's order. Fails where there is no OpenCL library.
std::vector<ClDevice> cl_devices();

Owned<cl_context> create_context(cl_device_id device);
Owned<cl_command_queue> create_profiling_queue(cl_context context, cl_device_id device);

}  // namespace lwstune::internal
