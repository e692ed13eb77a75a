// The steps that transpose one tile of a Blocking in registers.
#pragma once

#include "kernels/permute/blocking.h"

namespace lwstune::internal {

using AxisList = std::vector<BlockedAxis*>;  // innermost first

// The axes that a tile extends along, without `excluded`.
AxisList axes_except(Blocking& blocking, const AxisList& excluded);

// The offset of each place of a tile along `axes`.
std::vector<int64_t> offsets_along(const AxisList& axes, int64_t BlockedAxis::*stride);

// The chains are the axes along which a tile is contiguous in the input and in the buffer. False if
// the runs are too long, or the chains too short, for blocks.
bool add_block_steps(Blocking& blocking, const AxisList& in_chain, const AxisList& out_chain,
                     int64_t vector_bytes);

}  // namespace lwstune::internal
