#pragma once

#include <cstddef>

namespace lwstune::testing {

// Calls to operator new so far, on all threads.
size_t allocation_count();

}  // namespace lwstune::testing
