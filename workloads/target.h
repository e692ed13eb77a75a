#pragma once

#include <memory>

#include "backends/host/runner/host_runner.h"
#include "backends/host/runner/toolchain.h"
#include "backends/opencl/runner/cl_runner.h"
#include "workloads/case.h"
#include "workloads/devices.h"

namespace lwstune::internal::inline workloads {

// For the CPU, where a run has functions.
struct FunctionBuilds {
  std::unique_ptr<Compiler> compiler{};
  std::string folder{};
};

// A device opened in this process, which makes cases into workloads.
class Target {
 public:
  Target(const Device& device, RunnerHooks hooks, FunctionBuilds functions = {});

  // Destroy the last workload first: its programs are dropped, unless they are kept.
  std::unique_ptr<Workload> open(const Case& one, bool keeps_programs = false);

  // Only for a device whose workloads have programs to build.
  Backend& backend() { return runner_ ? static_cast<Backend&>(*runner_) : *host_; }
  // Null on the CPU.
  ClRunner* opencl() { return runner_.get(); }
  // Null without a compiler for functions.
  HostRunner* host() { return host_.get(); }
  const RunnerHooks& hooks() const { return hooks_; }

 private:
  RunnerHooks hooks_;
  std::unique_ptr<ClRunner> runner_;
  std::unique_ptr<HostRunner> host_;
};

}  // namespace lwstune::internal::inline workloads
