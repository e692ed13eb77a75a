// Two variants for any op that can say where each unit of its output comes from.
#pragma once

#include "kernels/opencl/plan.h"

namespace lwstune::internal {

struct IndexedOp {
  // Defines fetch(source, i) and out_offset(i) for the output's i-th unit.
  std::string_view source;
  // The constants that `source` needs, WIDE included, for a unit of the given size.
  std::function<Defines(int64_t unit)> defines;
  int64_t out_bytes;
  int64_t narrowest_unit;
  int64_t widest_unit;  // every unit of this size is contiguous and aligned on both sides
  bool out_dense;
  int64_t out_alignment;
};

ClVariant direct_variant(const IndexedOp& op, const DeviceLimits& limits);
// Applies where the output is dense and takes wider stores than the input gives loads.
std::optional<ClVariant> gather_variant(const IndexedOp& op, const DeviceLimits& limits);

// The most of `choices` items per work item that still leaves every compute unit enough work.
int64_t items_that_fill(const std::vector<int64_t>& choices, int64_t items,
                        const DeviceLimits& limits);

std::string indexed_source();

}  // namespace lwstune::internal
