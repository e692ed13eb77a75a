#pragma once

#include "base/json.h"
#include "workloads/landscape/landscape.h"

namespace lwstune::internal {

// A landscape on two axes, for page.js. Across goes the local size's x. Down go its y and z, or
// where those do not vary, the other parameters. A cell has the best time of all that fall in it.
Json heat_map(const Landscape& landscape);

}  // namespace lwstune::internal
