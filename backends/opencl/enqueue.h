#pragma once

#include "backends/opencl/device.h"

namespace lwstune::internal::inline backends {

KernelLimits kernel_limits(cl_kernel kernel, const ClDevice& device);

// With its arguments as they are set, if the driver counts those.
int64_t local_bytes_of(cl_kernel kernel, const ClDevice& device);

void enqueue(cl_command_queue queue, cl_kernel kernel, const NdRange& range, cl_event* event);

// NVIDIA's driver gives a limit of 256 for a kernel, but takes as many work items as the kernel's
// registers allow. Only a launch can tell, so this has the device's limit instead.
KernelLimits with_device_group_limit(KernelLimits limits, const ClDevice& device);

// Fails with kIllegalLaunch if the group is past the kernel's `limits` and the driver refuses it.
void enqueue_any_group(cl_command_queue queue, cl_kernel kernel, const NdRange& range,
                       const KernelLimits& limits, cl_event* event);

}  // namespace lwstune::internal::inline backends
