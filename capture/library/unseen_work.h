// Counts the commands that run kernels in other ways than clEnqueueNDRangeKernel. A driver gives no
// time for each kernel in them, so a profile that has any is incomplete.
#pragma once

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

void hook_unseen_work(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
