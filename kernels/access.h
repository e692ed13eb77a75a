#pragma once

#include "lwstune/cpu.h"
#include "lwstune/opencl.h"

namespace lwstune::internal {

// Reaches what the public classes keep private.
struct Access {
  // Fails where the context has not been opened.
  static ProgramCache& programs(const ClContext& context);
  static const Threads& threads(const ThreadPool& pool) { return *pool.threads_; }
};

}  // namespace lwstune::internal
