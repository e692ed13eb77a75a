#pragma once

#include <memory>

#include "backends/opencl/runner/cl_runner.h"
#include "workloads/case.h"
#include "workloads/devices.h"

namespace lwstune::internal::inline workloads {

// A device opened in this process, which makes cases into workloads.
class Target {
 public:
  Target(const Device& device, RunnerHooks hooks);

  // Destroy the last workload first: its programs are dropped, unless they are kept.
  std::unique_ptr<Workload> open(const Case& one, bool keeps_programs = false);

  // Only for a device whose workloads have programs to build.
  Backend& backend() { return *runner_; }
  // Null on the CPU.
  ClRunner* opencl() { return runner_.get(); }
  const RunnerHooks& hooks() const { return hooks_; }

 private:
  RunnerHooks hooks_;
  std::unique_ptr<ClRunner> runner_;
};

std::unique_ptr<Compiler> make_compiler(const Device& device);

}  // namespace lwstune::internal::inline workloads
