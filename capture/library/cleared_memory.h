// A new buffer or image holds whatever its memory held before, which on a CPU is the program's
// freed heap. OpenCL leaves those contents undefined, so under `capture` they are zeros.
#pragma once

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

// After hook_arguments(), whose functions these call.
void hook_new_memory(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
