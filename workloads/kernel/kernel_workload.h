#pragma once

#include "backends/opencl/runner/cl_runner.h"
#include "spec/kernel/kernel_description.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// Runs the reference. Fails with kWrongOutput where its output cannot be relied on; so may a later
// check, if a candidate shows that.
std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description,
                                               ClRunner& runner, const WarnOf& warn);

// Fails with kOutOfMemory unless its buffers and its local memory fit. It builds nothing.
void require_room(const KernelDescription& description, const ClRunner& runner);

}  // namespace lwstune::internal::inline workloads
