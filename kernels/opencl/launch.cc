#include "kernels/opencl/launch.h"

#include <algorithm>

#include "base/numbers.h"

namespace lwstune::internal {

PlannedKernel::PlannedKernel(ProgramCache& programs, const ClPlan& plan,
                             const std::optional<LocalSize>& lws)
    : kernel_(programs.create_kernel(plan.program, plan.kernel)),
      range_{.local = lws},
      has_int64_(programs.device().limits.has_int64) {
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
