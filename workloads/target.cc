#include "workloads/target.h"

namespace lwstune::internal {

Target::Target(const Device& device, RunnerHooks hooks) : hooks_(std::move(hooks)) {
  if (!device.opencl) return;
  cl_device_id handle = device.opencl->handle;
  runner_ = std::make_unique<ClRunner>(create_context(handle).get(), handle, hooks_);
}

std::unique_ptr<Workload> Target::open(const Case& one) {
  if (runner_) runner_->programs().clear();
  return one.open(*this);
}

}  // namespace lwstune::internal
