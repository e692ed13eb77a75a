#pragma once

#include "workloads/cl_runner.h"
#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// Compiles, and checks the arguments and expressions, but launches nothing.
void validate_on_device(const KernelDescription& description, ClRunner& runner);

// Runs the reference. Fails with kWrongOutput where its output cannot be relied on.
std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description,
                                               ClRunner& runner);

}  // namespace lwstune::internal
