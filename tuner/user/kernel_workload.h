#pragma once

#include "tuner/user/kernel_case.h"
#include "tuner/workload/cl_runner.h"

namespace lwstune::internal {

// Compiles, and checks the arguments and expressions, but launches nothing.
void validate_on_device(const KernelCase& description, ClRunner& runner);

// Runs the reference. Fails with kWrongOutput where its output cannot be relied on.
std::unique_ptr<Workload> make_kernel_workload(const KernelCase& description, ClRunner& runner);

}  // namespace lwstune::internal
