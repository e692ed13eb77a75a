// A layer for OPENCL_LAYERS that makes a driver behave as NVIDIA's does: it gives a limit of 8 work
// items for every kernel, takes up to 32, and refuses more with CL_OUT_OF_RESOURCES.
#include "tests/fake_driver/layer.h"

namespace fake {
namespace {

constexpr size_t kStatedLimit = 8;
constexpr size_t kTrueLimit = 32;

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

void intercept(cl_icd_dispatch& calls) {
  calls.clGetKernelWorkGroupInfo = group_info;
  calls.clEnqueueNDRangeKernel = launch;
}

}  // namespace fake
