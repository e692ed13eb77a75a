#include "workloads/target.h"

#include "backends/opencl/runner/cl_compiler.h"

namespace lwstune::internal::inline workloads {

Target::Target(const Device& device, RunnerHooks hooks) : hooks_(std::move(hooks)) {
  if (!device.opencl) return;
  cl_device_id handle = device.opencl->handle;
  runner_ = std::make_unique<ClRunner>(create_context(handle).get(), handle, hooks_);
}

std::unique_ptr<Workload> Target::open(const Case& one, bool keeps_programs) {
  if (runner_ && !keeps_programs) runner_->unload_all();
  return one.open(*this);
}

std::unique_ptr<Compiler> make_compiler(const Device& device) {
  if (!device.opencl) reject("{} has no programs to compile", device.selector);
  return std::make_unique<ClCompiler>(device.opencl->handle);
}

}  // namespace lwstune::internal::inline workloads
