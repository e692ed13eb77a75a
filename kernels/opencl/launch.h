#pragma once

#include "backends/opencl/enqueue.h"
#include "kernels/opencl/plan.h"

namespace lwstune::internal {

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
