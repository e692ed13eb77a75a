// Local memory starts as the last kernel left it, which is often zeros. A kernel that relies on
// that shows only if something else is left there.
#pragma once

#include "backends/opencl/runner/cl_runner.h"

namespace lwstune::internal {

// With its arguments as they are set.
int64_t local_bytes_of(cl_kernel kernel, const ClDevice& device);

// The same launch, with a kernel before each command that fills local memory with `pattern`.
ClRunner::Launch after_dirtying_local_memory(ClRunner& runner, ClRunner::Launch launch,
                                             std::byte pattern);

}  // namespace lwstune::internal
