// T4 is the format of results that Kernel Tuner and KTT share.
#pragma once

#include "workloads/case.h"
#include "workloads/replay/recording.h"

namespace lwstune::internal::inline formats {

// Version 1.0.0, with one trial to a line.
std::string format_t4(const Recording& recording, const Case& tuned, const DeviceId& device);

}  // namespace lwstune::internal::inline formats
