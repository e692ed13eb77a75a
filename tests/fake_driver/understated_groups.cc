// A layer for OPENCL_LAYERS that makes a driver behave as NVIDIA's does: it gives a limit of 8 work
// items for every kernel, takes up to 32, and refuses more with CL_OUT_OF_RESOURCES.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

namespace {

constexpr size_t kStatedLimit = 8;
constexpr size_t kTrueLimit = 32;

const cl_icd_dispatch* driver;
cl_icd_dispatch layer;

cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                  size_t room, void* value, size_t* size) {
  const cl_int code = driver->clGetKernelWorkGroupInfo(kernel, device, name, room, value, size);
  if (code == CL_SUCCESS && name == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr)
    *static_cast<size_t*>(value) = kStatedLimit;
  return code;
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
              cl_event* event) {
  if (local != nullptr && local[0] > kTrueLimit) return CL_OUT_OF_RESOURCES;
  return driver->clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, waits,
                                        wait_list, event);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION || (value != nullptr && room < sizeof(cl_layer_api_version)))
    return CL_INVALID_VALUE;
  if (value != nullptr) *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  if (size != nullptr) *size = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                   const cl_icd_dispatch** own) {
  driver = target;
  *own_entries = std::min<cl_uint>(entries, sizeof layer / sizeof(void*));
  std::memcpy(&layer, target, *own_entries * sizeof(void*));
  layer.clGetKernelWorkGroupInfo = group_info;
  layer.clEnqueueNDRangeKernel = launch;
  *own = &layer;
  return CL_SUCCESS;
}
}
#pragma GCC visibility pop
