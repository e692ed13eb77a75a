// Five of the ops only reorder runs of bytes, each by a nest of strided loops. They describe that
// nest here and share one set of kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lwstune/tensor.h"

namespace lwstune::internal {

struct Axis {
  int64_t extent;
  int64_t in_stride;  // negative for an axis that is reversed
  int64_t out_stride;
};

// Everything is in bytes, and from the start of the view.
struct Permutation {
  static constexpr size_t kMaxAxes = 8;

  std::vector<Axis> axes;  // in the output's order, outermost first; merged where they can be
  int64_t run = 0;         // inside the innermost axis, contiguous on both sides
  int64_t origin = 0;      // where the first run lies in the input
  int64_t bytes = 0;
  int64_t in_span = 0;
  int64_t out_span = 0;
  int64_t in_alignment = 0;
  int64_t out_alignment = 0;
  bool out_dense = false;

  // The widest access, up to 16 bytes, that is aligned and within one run on both sides.
  int64_t widest_unit() const;
  // If both sides are dense, the size of the blocks that are each reordered within themselves in
  // the same way. Otherwise 0.
  int64_t period() const;
  // Where the `at`-th byte of the output, counted densely, comes from.
  int64_t in_offset(int64_t at) const;
};

// `axes` are in elements.
Permutation make_permutation(const TensorInfo& in, const TensorInfo& out,
                             const std::vector<Axis>& axes);

// `axes` are n, c, h and w; the result has them in the order of `layout`. The channel axis may be
// split into several.
std::vector<Axis> in_memory_order(Layout layout, Axis n, const std::vector<Axis>& c, Axis h,
                                  Axis w);

// Each image, in memory order, becomes a row whose elements lie `step` apart.
std::vector<Axis> images_to_rows(const TensorInfo& in, int64_t row_stride, int64_t step);

}  // namespace lwstune::internal
