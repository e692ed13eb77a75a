#pragma once

#include <span>

#include "kernels/opencl/plan.h"

namespace lwstune::internal {

struct NdRange {
  cl_uint dimensions = 1;
  LocalSize global{1, 1, 1};
  std::optional<LocalSize> local{};
};

// With `pad`, the global size is rounded up to a multiple of the local size.
NdRange make_range(std::span<const size_t> global, const std::optional<LocalSize>& local, bool pad);

// What a built kernel allows, which can be less than its device does.
struct KernelLimits {
  size_t max_group_size = 0;
  LocalSize max_item_sizes{};
  std::optional<LocalSize> required{};  // reqd_work_group_size
};

KernelLimits kernel_limits(cl_kernel kernel, const ClDevice& device);

// Why OpenCL 1.2 would refuse the range, or an empty string.
std::string range_objection(const NdRange& range, const KernelLimits& limits);

// Fails with kIllegalLaunch and that reason.
void require_legal(const NdRange& range, const KernelLimits& limits);

void enqueue(cl_command_queue queue, cl_kernel kernel, const NdRange& range, cl_event* event);

// NVIDIA's driver gives a limit of 256 for a kernel, but takes as many work items as the kernel's
// registers allow. Only a launch can tell, so this has the device's limit instead.
KernelLimits with_device_group_limit(KernelLimits limits, const ClDevice& device);

// Fails with kIllegalLaunch if the group is past the kernel's `limits` and the driver refuses it.
void enqueue_any_group(cl_command_queue queue, cl_kernel kernel, const NdRange& range,
                       const KernelLimits& limits, cl_event* event);

// A built plan, ready to enqueue.
class PlannedKernel {
 public:
  // Fails with kIllegalLaunch where the built kernel does not allow the local size.
  PlannedKernel(ProgramCache& programs, const ClPlan& plan, const std::optional<LocalSize>& lws);

  // The starts are in bytes.
  void bind(cl_mem in, int64_t in_start, cl_mem out, int64_t out_start);
  void enqueue(cl_command_queue queue, cl_event* event) const;
  cl_kernel kernel() const { return kernel_.get(); }

 private:
  void bind_start(cl_uint index, int64_t start);

  Owned<cl_kernel> kernel_;
  NdRange range_;
  bool has_int64_;
};

// With the local size cut to what the built kernel allows.
LaunchConfig fitted_cl_config(ProgramCache& programs, const ClSpace& space, LaunchConfig config);

// The first variant's preferred configuration, fitted likewise.
LaunchConfig default_cl_config(ProgramCache& programs, const ClSpace& space);

}  // namespace lwstune::internal
