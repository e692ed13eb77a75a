// A suite's functions run on the CPU, and its other cases on the device that is chosen.
#pragma once

#include "cli/command.h"
#include "workloads/worker/remote.h"

namespace lwstune::cli {

void add_compiler_option(Command& command, std::string& compiler);

struct DeviceWork {
  internal::WorkerOptions worker;
  std::vector<internal::CasePtr> cases;
};

// One, or two for a suite that has both kinds and no --device to choose between them. `compiler` is
// the flag's value. With `is_for_boards`, that builds here, and without one each board uses its
// own.
std::vector<DeviceWork> work_by_device(const DeviceWork& all, const std::string& compiler,
                                       bool is_for_boards);

}  // namespace lwstune::cli
