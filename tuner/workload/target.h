#pragma once

#include <memory>

#include "kernels/opencl/plan.h"
#include "tuner/user/kernel_case.h"
#include "tuner/workload/cl_runner.h"
#include "tuner/workload/devices.h"

namespace lwstune::internal {

// A device opened in this process, which makes cases into workloads.
class Target {
 public:
  Target(const Device& device, RunnerHooks hooks);

  // `spec` is a Case's. Destroy the last workload first: its programs are dropped.
  std::unique_ptr<Workload> open(const std::string& spec);

  // For built-in ops' cases.
  std::vector<ProgramSource> default_programs(const std::vector<std::string>& specs) const;
  // Up to `most` of the programs that tuning a built-in op's case begins with.
  std::vector<ProgramSource> first_programs(const std::string& spec,
                                            const std::vector<LaunchConfig>& hints, uint64_t seed,
                                            size_t most) const;

  // Finds what is wrong with a user's kernel or its description, without launching it.
  void validate(const std::string& spec);

 private:
  ClSpace space_of(const std::string& spec) const;
  KernelCase user_kernel(const Json& spec) const;

  RunnerHooks hooks_;
  std::unique_ptr<ClRunner> runner_;  // null on the CPU
};

}  // namespace lwstune::internal
