// Finds the OpenCL library: a loader, or the driver itself where a board's vendor has registered it
// with none.
#pragma once

#include <string>

#include "backends/opencl/api.h"

namespace lwstune::internal::inline backends {

// The one that the program uses already, else the one that LWSTUNE_OPENCL_LIBRARY names, else the
// first of cl_library_names() that has a GPU, else the first that has any device.
ClApi load_cl_library();

std::string cl_library_names();

}  // namespace lwstune::internal::inline backends
