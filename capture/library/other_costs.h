// What a program spends on OpenCL besides its launches: builds and transfers.
#pragma once

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

// Goes round the hooks that the table has already. `collect` is called when a transfer is timed.
void hook_other_costs(cl_icd_dispatch& hooks, void (*collect)());

}  // namespace lwstune::internal::inline capture
