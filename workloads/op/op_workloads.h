// The built-in ops as workloads. All fail with kOutOfMemory for a case that does not fit.
#pragma once

#include <memory>

#include "backends/opencl/runner/cl_runner.h"
#include "kernels/op/op_def.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

std::unique_ptr<Workload> make_cl_workload(const Problem& problem, ClRunner& runner);
std::unique_ptr<Workload> make_cpu_workload(const Problem& problem, const RunnerHooks& hooks);

// Case::check() for the same two. They allocate no buffer.
Space::Size check_cl_problem(const Problem& problem, ClRunner& runner);
Space::Size check_cpu_problem(const Problem& problem);

}  // namespace lwstune::internal::inline workloads
