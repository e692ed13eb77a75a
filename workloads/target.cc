#include "workloads/target.h"

namespace lwstune::internal::inline workloads {

Target::Target(const Device& device, RunnerHooks hooks, FunctionBuilds functions)
    : hooks_(std::move(hooks)) {
  if (functions.compiler) {
    host_ = std::make_unique<HostRunner>(std::move(functions.compiler), std::move(functions.folder),
                                         device.limits(), hooks_);
  }
  if (!device.opencl) return;
  cl_device_id handle = device.opencl->handle;
  runner_ = std::make_unique<ClRunner>(create_context(handle).get(), handle, hooks_);
}

std::unique_ptr<Workload> Target::open(const Case& one, bool keeps_programs) {
  if ((runner_ || host_) && !keeps_programs) backend().unload_all();
  return one.open(*this);
}

}  // namespace lwstune::internal::inline workloads
