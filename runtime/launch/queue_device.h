#pragma once

#include "backends/opencl/device.h"

namespace lwstune::internal::inline runtime {

// Remembered, since describing a device takes a dozen calls. Thread-safe.
const ClDevice& described(cl_device_id device);
const ClDevice& device_of(cl_command_queue queue);

}  // namespace lwstune::internal::inline runtime
