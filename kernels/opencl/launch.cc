#include "kernels/opencl/launch.h"

#include <algorithm>

#include "base/numbers.h"

namespace lwstune::internal {
namespace {

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, const NdRange& range,
                     cl_event* event) {
  return cl().EnqueueNDRangeKernel(queue, kernel, range.dimensions, nullptr, range.global.data(),
                                   range.local ? range.local->data() : nullptr, 0, nullptr, event);
}

}  // namespace

NdRange make_range(std::span<const size_t> global, const std::optional<LocalSize>& local,
                   bool pad) {
  if (global.empty() || global.size() > 3 || std::ranges::min(global) == 0) {
    reject("the global size must be 1 to 3 positive numbers");
  }
  NdRange range{.dimensions = static_cast<cl_uint>(global.size()), .local = local};
  for (size_t i = 0; i < global.size(); ++i) {
    const size_t step = pad && local ? std::max<size_t>(1, (*local)[i]) : 1;
    range.global[i] = (global[i] + step - 1) / step * step;
  }
  return range;
}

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

std::string range_objection(const NdRange& range, const KernelLimits& limits) {
  if (limits.required && range.local != limits.required) {
    const auto [x, y, z] = *limits.required;
    return fmt::format("the kernel requires a local size of {}x{}x{}", x, y, z);
  }
  if (!range.local) return "";
  size_t items = 1;
  for (size_t i = 0; i < 3; ++i) {
    const size_t size = (*range.local)[i];
    if (size < 1 || size > limits.max_item_sizes[i]) {
      return fmt::format("local size {} must be from 1 to {}", i, limits.max_item_sizes[i]);
    }
    if (range.global[i] % size != 0) {
      return fmt::format("a local size of {} does not divide the global size {}", size,
                         range.global[i]);
    }
    items *= size;
  }
  if (items > limits.max_group_size && !limits.required) {
    return fmt::format("the kernel allows at most {} work items in a group", limits.max_group_size);
  }
  return "";
}

void require_legal(const NdRange& range, const KernelLimits& limits) {
  const std::string objection = range_objection(range, limits);
  if (!objection.empty()) throw Error(StatusCode::kIllegalLaunch, objection);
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

PlannedKernel::PlannedKernel(ProgramCache& programs, const ClPlan& plan,
                             const std::optional<LocalSize>& lws)
    : kernel_(programs.create_kernel(plan.program, plan.kernel)),
      range_{.local = lws},
      has_int64_(programs.device().has_int64) {
  // Left to choose, a driver needs a global size with good divisors.
  const int64_t step = lws ? static_cast<int64_t>((*lws)[0]) : kUsualGroupSize;
  range_.global[0] = plan.groups > 0 ? plan.groups * step : round_up(plan.work_items, step);
  require_legal(range_, kernel_limits(kernel_.get(), programs.device()));
}

void PlannedKernel::bind(cl_mem in, int64_t in_start, cl_mem out, int64_t out_start) {
  set_argument(kernel_.get(), 0, in);
  bind_start(1, in_start);
  set_argument(kernel_.get(), 2, out);
  bind_start(3, out_start);
}

void PlannedKernel::bind_start(cl_uint index, int64_t start) {
  if (has_int64_) return set_argument<cl_ulong>(kernel_.get(), index, start);
  if (needs_wide_indices(start))
    reject("a start of {} bytes needs 64-bit integers, which this device lacks", start);
  set_argument(kernel_.get(), index, static_cast<cl_uint>(start));
}

void PlannedKernel::enqueue(cl_command_queue queue, cl_event* event) const {
  internal::enqueue(queue, kernel_.get(), range_, event);
}

LaunchConfig fitted_cl_config(ProgramCache& programs, const ClSpace& space, LaunchConfig config) {
  const ClPlan plan = plan_for(space, config);
  const Owned<cl_kernel> kernel = programs.create_kernel(plan.program, plan.kernel);
  const size_t allowed = kernel_limits(kernel.get(), programs.device()).max_group_size;
  if (config.lws) (*config.lws)[0] = std::min((*config.lws)[0], allowed);
  return config;
}

LaunchConfig default_cl_config(ProgramCache& programs, const ClSpace& space) {
  return fitted_cl_config(programs, space, space.front().preferred);
}

}  // namespace lwstune::internal
