// A layer for OPENCL_LAYERS that makes a driver say, as PoCL 6 does, that no kernel uses any local
// memory.
#include "tests/fake_driver/layer.h"

namespace fake {
namespace {

cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                  size_t room, void* value, size_t* size) {
  const cl_int code = driver->clGetKernelWorkGroupInfo(kernel, device, name, room, value, size);
  if (code == CL_SUCCESS && name == CL_KERNEL_LOCAL_MEM_SIZE && value != nullptr)
    *static_cast<cl_ulong*>(value) = 0;
  return code;
}

}  // namespace

void intercept(cl_icd_dispatch& calls) { calls.clGetKernelWorkGroupInfo = group_info; }

}  // namespace fake
