#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

// Adds `sliding` for short rows of output, as in a network's first layer. One table makes the rows
// of a few positions, and is used again and again along a line.
void add_sliding_lookup(CpuSpace& space, const Im2ColGeometry& g);

}  // namespace lwstune::internal
