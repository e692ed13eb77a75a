#pragma once

#include "backends/opencl/program_cache.h"
#include "lwstune/context.h"

namespace lwstune::internal::inline backends {

struct ContextAccess {
  // Fails where the context has not been opened.
  static ProgramCache& programs(const ClContext& context);
};

}  // namespace lwstune::internal::inline backends
