#include "backends/opencl/enqueue.h"

#include <algorithm>

#include "base/error.h"

namespace lwstune::internal::inline backends {
namespace {

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, const NdRange& range,
                     cl_event* event) {
  return cl().EnqueueNDRangeKernel(queue, kernel, range.dimensions, nullptr, range.global.data(),
                                   range.local ? range.local->data() : nullptr, 0, nullptr, event);
}

}  // namespace

KernelLimits kernel_limits(cl_kernel kernel, const ClDevice& device) {
  constexpr const char* kCall = "clGetKernelWorkGroupInfo";
  const auto query = cl().GetKernelWorkGroupInfo;
  KernelLimits limits{
      cl_query<size_t>(kCall, query, kernel, device.handle, CL_KERNEL_WORK_GROUP_SIZE),
      device.limits.max_item_sizes};
  const auto required =
      cl_query<LocalSize>(kCall, query, kernel, device.handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (required[0] != 0) limits.required = required;
  return limits;
}

int64_t local_bytes_of(cl_kernel kernel, const ClDevice& device) {
  return cl_query<int64_t>("clGetKernelWorkGroupInfo", cl().GetKernelWorkGroupInfo, kernel,
                           device.handle, CL_KERNEL_LOCAL_MEM_SIZE);
}

void enqueue(cl_command_queue queue, cl_kernel kernel, const NdRange& range, cl_event* event) {
  check_cl(enqueue_range(queue, kernel, range, event), "clEnqueueNDRangeKernel");
}

KernelLimits with_device_group_limit(KernelLimits limits, const ClDevice& device) {
  limits.max_group_size = std::max<size_t>(limits.max_group_size, device.limits.max_group_size);
  return limits;
}

void enqueue_any_group(cl_command_queue queue, cl_kernel kernel, const NdRange& range,
                       const KernelLimits& limits, cl_event* event) {
  const cl_int code = enqueue_range(queue, kernel, range, event);
  if (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_WORK_GROUP_SIZE)
    require_legal(range, limits);
  check_cl(code, "clEnqueueNDRangeKernel");
}

}  // namespace lwstune::internal::inline backends
