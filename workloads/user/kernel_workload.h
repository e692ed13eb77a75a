#pragma once

#include "workloads/cl_runner.h"
#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// Runs the reference. Fails with kWrongOutput where its output cannot be relied on.
std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description,
                                               ClRunner& runner);

}  // namespace lwstune::internal
