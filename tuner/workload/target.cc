#include "tuner/workload/target.h"

#include <nlohmann/json.hpp>

#include "kernels/problem.h"
#include "tuner/io/json.h"
#include "tuner/user/kernel_workload.h"
#include "tuner/workload/op_workloads.h"
#include "tuner/workload/opening.h"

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

ClSpace Target::space_of(const std::string& spec) const {
  const Problem problem = parse_problem(parse_json(spec, "the case").get<CaseFields>());
  return problem.def->cl_space(problem, runner_->device().limits);
}

std::vector<ProgramSource> Target::default_programs(const std::vector<std::string>& specs) const {
  std::vector<ProgramSource> programs;
  programs.reserve(specs.size());
  for (const std::string& spec : specs) {
    const ClSpace space = space_of(spec);
    programs.push_back(plan_for(space, space.front().preferred).program);
  }
  return programs;
}

std::vector<ProgramSource> Target::first_programs(const std::string& spec,
                                                  const std::vector<LaunchConfig>& hints,
                                                  uint64_t seed, size_t most) const {
  const ClSpace space = space_of(spec);
  const std::vector<LaunchConfig> candidates = cl_candidates(space, runner_->device().limits);
  std::vector<ProgramSource> programs;
  for (const size_t i : opening_of(candidates, hints, seed).order) {
    ProgramSource program = plan_for(space, candidates[i]).program;
    if (std::ranges::count(programs, program) == 0) programs.push_back(std::move(program));
    if (programs.size() == most) break;
  }
  return programs;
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
