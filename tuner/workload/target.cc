#include "tuner/workload/target.h"

#include <nlohmann/json.hpp>

#include "kernels/problem.h"
#include "tuner/io/json.h"
#include "tuner/user/kernel_workload.h"
#include "tuner/workload/op_workloads.h"

namespace lwstune::internal {

Target::Target(const Device& device, RunnerHooks hooks) : hooks_(std::move(hooks)) {
  if (!device.opencl) return;
  cl_device_id handle = device.opencl->handle;
  runner_ = std::make_unique<ClRunner>(create_context(handle).get(), handle, hooks_);
}

std::unique_ptr<Workload> Target::open(const std::string& spec) {
  if (runner_) runner_->programs().clear();
  const Json parsed = parse_json(spec, "the case");
  if (parsed.contains("kernel_case")) {
    const KernelCase kernel = user_kernel(parsed);
    return make_kernel_workload(kernel, *runner_);
  }
  const Problem problem = parse_problem(parsed.get<CaseFields>());
  return runner_ ? make_cl_workload(problem, *runner_) : make_cpu_workload(problem, hooks_);
}

void Target::validate(const std::string& spec) {
  const KernelCase kernel = user_kernel(parse_json(spec, "the case"));
  validate_on_device(kernel, *runner_);
}

KernelCase Target::user_kernel(const Json& spec) const {
  if (!runner_) reject("an OpenCL kernel needs an OpenCL device, and `cpu` is the native one");
  return parse_kernel_case(spec.at("kernel_case"), spec.at("folder"));
}

}  // namespace lwstune::internal
