#pragma once

#include "base/json.h"
#include "tuner/findings/factors.h"

namespace lwstune::internal::inline analysis {

// A landscape on two axes, for heat_map.js. Across goes the local size's x, and down its y and z.
// Where those do not vary, the factors that matter most take their place. A cell has the best time
// of all that fall in it. Null for a landscape with fewer than two factors.
Json heat_map(const Landscape& landscape, const std::vector<Factor>& factors);

}  // namespace lwstune::internal::inline analysis
