#pragma once

#include "capture/library/dispatch.h"

namespace lwstune::internal::inline capture {

// `table` with those of its functions replaced that lwstune's orders need. It is unchanged where
// this process has no orders.
cl_icd_dispatch with_hooks(const cl_icd_dispatch& table) noexcept;

// Collects what has ended and forgets the rest, so that no exit handler calls the driver.
void leave_driver() noexcept;

}  // namespace lwstune::internal::inline capture
