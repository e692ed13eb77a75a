#include "backends/opencl/device.h"

#include <CL/cl_ext.h>

#include <algorithm>

#include "backends/device_version.h"
#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

template <class Value>
Value info(cl_device_id device, cl_device_info what) {
  return cl_query<Value>("clGetDeviceInfo", cl().GetDeviceInfo, device, what);
}

// Names are keys in JSON, which must be valid UTF-8; drivers promise no encoding.
std::string name_info(cl_device_id device, cl_device_info what) {
  std::string name(trimmed(info<std::string>(device, what)));
  for (char& c : name) {
    if (c < ' ' || c > '~') c = '?';
  }
  return name;
}

// Empty where the driver will not say, which is no reason to lose the device.
std::string optional_info(cl_device_id device, cl_device_info what) {
  try {
    return info<std::string>(device, what);
  } catch (const Error&) {
    return "";
  }
}

DeviceId identify(cl_device_id device, int64_t compute_units) {
  DeviceId id{"opencl", name_info(device, CL_DEVICE_NAME), name_info(device, CL_DEVICE_VENDOR),
              name_info(device, CL_DRIVER_VERSION), compute_units};
  // A device that gives no version string is still of use.
  std::ignore = to_status([&] { note_device_version(id, name_info(device, CL_DEVICE_VERSION)); });
  return id;
}

LocalSize max_item_sizes(cl_device_id device) {
  std::vector<size_t> sizes(info<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check_cl(cl().GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(size_t),
                              sizes.data(), nullptr),
           "clGetDeviceInfo");
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace

ClDevice describe_cl_device(cl_device_id handle) {
  const int64_t compute_units = info<cl_uint>(handle, CL_DEVICE_MAX_COMPUTE_UNITS);
  return {
      .handle = handle,
      .id = identify(handle, compute_units),
      .limits = {.gpu = (info<cl_device_type>(handle, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
                 .compute_units = compute_units,
                 .max_group_size = info<int64_t>(handle, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                 .max_item_sizes = max_item_sizes(handle),
                 .local_bytes = info<int64_t>(handle, CL_DEVICE_LOCAL_MEM_SIZE),
                 .has_int64 =
                     trimmed(optional_info(handle, CL_DEVICE_PROFILE)) != "EMBEDDED_PROFILE" ||
                     has_extension(handle, "cles_khr_int64")},
      .memory_bytes = info<int64_t>(handle, CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_buffer_bytes = info<int64_t>(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .shares_host_memory = info<cl_bool>(handle, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE};
}

bool has_extension(cl_device_id device, std::string_view name) {
  const std::string extensions = optional_info(device, CL_DEVICE_EXTENSIONS);
  return std::ranges::count(split(extensions, " "), name) > 0;
}

std::vector<ClDevice> cl_devices() {
  cl_uint count = 0;
  const cl_int code = cl().GetPlatformIDs(0, nullptr, &count);
  if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0)) return {};
  check_cl(code, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check_cl(cl().GetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");

  std::vector<ClDevice> devices;
  for (cl_platform_id platform : platforms) {
    const cl_int found = cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (found == CL_DEVICE_NOT_FOUND || (found == CL_SUCCESS && count == 0)) continue;
    check_cl(found, "clGetDeviceIDs");
    std::vector<cl_device_id> handles(count);
    check_cl(cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, handles.data(), nullptr),
             "clGetDeviceIDs");
    for (cl_device_id handle : handles) devices.push_back(describe_cl_device(handle));
  }
  return devices;
}

Owned<cl_context> create_context(cl_device_id device) {
  return cl_create("clCreateContext", cl().CreateContext, nullptr, 1, &device, nullptr, nullptr);
}

Owned<cl_command_queue> create_profiling_queue(cl_context context, cl_device_id device) {
  return cl_create("clCreateCommandQueue", cl().CreateCommandQueue, context, device,
                   CL_QUEUE_PROFILING_ENABLE);
}

}  // namespace lwstune::internal::inline backends
