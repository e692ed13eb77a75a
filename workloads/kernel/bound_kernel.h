// An application's kernel, with its arguments set, as a workload whose only choice is the local
// size.
#pragma once

#include "backends/opencl/runner/cl_runner.h"
#include "lwstune/autotune.h"
#include "runtime/launch/built_kernel.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

struct BoundKernel {
  cl_kernel kernel;
  std::vector<size_t> global;
  std::vector<cl_mem> written;
  KernelTuning tuning;
};

// However `use` ends, the written buffers then hold what they held before.
void with_bound_kernel(const BoundKernel& bound, ClRunner& runner,
                       const std::function<void(Workload&)>& use);

// Fails if the kernel may write more buffers than are `listed`, or if that cannot be told. Tuning
// would leave the others changed.
void require_all_written(cl_kernel kernel, const BuiltKernel& built, size_t listed);

// Of the kernel's name, and its program's source, headers and build options.
std::string program_hash(const BuiltKernel& built);

}  // namespace lwstune::internal::inline workloads
