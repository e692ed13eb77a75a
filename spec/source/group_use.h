// Whether a kernel can tell how its work items are grouped. It errs towards saying that it can.
#pragma once

#include "spec/source/reach.h"

namespace lwstune::internal::inline spec {

struct GroupUse {
  std::string reason;  // empty if it cannot
  // It takes values from atomic operations, so two runs may give different outputs.
  bool depends_on_order = false;
};

GroupUse group_use_of(const std::vector<ReachedCode>& reached);

}  // namespace lwstune::internal::inline spec
