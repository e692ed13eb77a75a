// A layer below lwstune's, which sees what the driver is given. It adds a line for each launch to
// the file in SPY_LOG, and refuses the local size whose first axis is SPY_REFUSES. It reports
// SPY_GROUP_LIMIT as each kernel's limit, and like NVIDIA's driver does not enforce it.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace {

cl_icd_dispatch below;

cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
               const size_t* global, const size_t* local, cl_uint wait_count,
               const cl_event* wait_list, cl_event* event) {
  const char* refused = std::getenv("SPY_REFUSES");
  if (refused != nullptr && local != nullptr && std::to_string(local[0]) == refused)
    return CL_OUT_OF_RESOURCES;
  if (const char* log = std::getenv("SPY_LOG"))
    std::ofstream(log, std::ios::app) << (local == nullptr ? 0 : local[0]) << '\n';
  return below.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, wait_count,
                                      wait_list, event);
}

cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                  size_t size, void* value, size_t* size_out) {
  const cl_int code = below.clGetKernelWorkGroupInfo(kernel, device, what, size, value, size_out);
  const char* limit = std::getenv("SPY_GROUP_LIMIT");
  if (code == CL_SUCCESS && what == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr &&
      limit != nullptr)
    *static_cast<size_t*>(value) = std::stoul(limit);
  return code;
}

}  // namespace

extern "C" cl_int clGetLayerInfo(cl_uint /*what*/, size_t /*size*/, void* value, size_t* size_out) {
  if (value != nullptr) *static_cast<cl_uint*>(value) = 100;
  if (size_out != nullptr) *size_out = sizeof(cl_uint);
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
                              const cl_icd_dispatch** table_out) {
  static cl_icd_dispatch table;
  *entries_out = std::min<cl_uint>(entries, sizeof table / sizeof(void*));
  std::memcpy(&below, target, *entries_out * sizeof(void*));
  table = below;
  table.clEnqueueNDRangeKernel = enqueue;
  table.clGetKernelWorkGroupInfo = group_info;
  *table_out = &table;
  return CL_SUCCESS;
}
