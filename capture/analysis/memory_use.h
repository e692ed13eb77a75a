// Where a kernel loads and stores. Its code is interpreted as it is parsed, on what is known of
// each value, and each call is followed.
#pragma once

#include "capture/analysis/work_item.h"
#include "spec/source/outline.h"

namespace lwstune::internal::inline capture {

struct MemoryUse {
  std::vector<std::string> arg_names;
  std::vector<MemoryAccess> accesses;
};

// Fails for code that it cannot follow.
MemoryUse memory_use_of(const LiveCode& code, const Outline& outline, const std::string& kernel);

}  // namespace lwstune::internal::inline capture
