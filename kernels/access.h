#pragma once

#include "lwstune/cpu.h"

namespace lwstune::internal {

// Reaches what the public classes keep private.
struct Access {
  static const Threads& threads(const ThreadPool& pool) { return *pool.threads_; }
};

}  // namespace lwstune::internal
