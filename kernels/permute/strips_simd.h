// The CPU kernel for a transposition that fits in a cache, and so needs no buffer: 16 bytes of each
// of a vector's worth of rows are transposed in registers, and go straight to the output.
#pragma once

#include <algorithm>

#include "base/numbers.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

// The axes from the outermost. The input has columns side by side, or every second one, and the
// output has rows side by side.
struct Strips {
  // More would push each other out of the cache where their rows are a power of two apart.
  static constexpr int64_t kInBatch = 8;
  static constexpr int64_t kChunkBytes = 1024;

  Axis planes{1, 0, 0};
  Axis lines{1, 0, 0};
  Axis columns{};
  Axis rows{};
  int64_t in_span = 0;

  int64_t columns_in_strip() const { return 16 / columns.in_stride; }
  int64_t in_line() const { return ceil_div(columns.extent, columns_in_strip()); }
  int64_t count() const { return planes.extent * lines.extent * in_line(); }
  int64_t batches() const { return ceil_div(count(), kInBatch); }
  // Of rows. The last one takes what is left.
  int64_t chunks() const {
    return std::max<int64_t>(1, rows.extent * rows.out_stride / kChunkBytes);
  }
};

// A unit is one chunk of one batch of strips. Whichever there are fewer of changes first.
using StripsKernel = void (*)(const Strips&, const uint8_t* in, uint8_t* out, int64_t begin,
                              int64_t end);
StripsKernel strips_kernel(const Strips& strips);

}  // namespace lwstune::internal
