// Whether a kernel can tell how its work items are grouped. It errs towards saying that it can.
//
// Running a kernel cannot show that it is independent of its local size, since the dependence may
// lie on a path that the data does not take. So this reads the source: the kernel, and each
// function and macro that it could reach, under any name that `##` could put together.
#pragma once

#include "capture/analysis/live_code.h"

namespace lwstune::internal {

struct GroupUse {
  // Such as "it uses get_local_id, through load_tile". Empty if the local size is free.
  std::string reason;
  // It takes values from atomic operations, so two runs may give different outputs.
  bool depends_on_order = false;
};

GroupUse group_use_of(const LiveCode& code, const std::string& kernel);

}  // namespace lwstune::internal
