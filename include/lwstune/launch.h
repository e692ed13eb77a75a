// Launches a kernel of the application's own with the local size from a tuning database.
#pragma once

#include <string_view>
#include <vector>

#include "lwstune/cl_handles.h"
#include "lwstune/lookup.h"

namespace lwstune {

// What the database knows the device by.
Status describe_device(cl_device_id device, DeviceId& id);

struct LaunchOptions {
  // The kernel ignores work items past the global size, which may then be padded.
  bool bounds_checked = false;
  cl_event* event = nullptr;  // the caller releases it
  Answer* answer = nullptr;   // says which entry was used
  // From kernel_source_hash(). It then stands for the program's text, which may be put together in
  // any way.
  std::string_view source_hash{};
};

// Enqueues `kernel`, whose arguments are set. It uses the case's own entry, or its selector's
// choice, if the kernel was built from the tuned source with the winner's parameters, and the local
// size is legal. Otherwise it takes the kernel's required size, or the one that the suite's rules
// give for this build, or the driver's choice where the suite allows any. If none of those is known
// to be right, it fails with kIllegalLaunch and enqueues nothing. It never borrows from another
// case, since nothing has checked that output. In a case with variants or stages, the entry counts
// only for a kernel that the winner runs once.
Status launch_tuned(const Database& database, cl_command_queue queue, cl_kernel kernel,
                    std::string_view config_id, const std::vector<size_t>& global,
                    const LaunchOptions& options = {});

// Enqueues one stage of a winner at its tuned sizes. `kernel` was built as `tuned` says, and its
// arguments are set. If it is another kernel, was built otherwise, or does not allow those sizes,
// nothing is enqueued: the arguments' counts may suit no other size. The caller releases `event`.
Status launch_stage(const TunedKernel& tuned, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event = nullptr);
Status launch_stage(const KernelLaunch& launch, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event = nullptr);

}  // namespace lwstune
