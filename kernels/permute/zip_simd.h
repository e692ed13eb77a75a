// The CPU kernel that interleaves a few rows, element by element, as in a channel shuffle of few
// groups or from an image's planes to its pixels. The instruction sets have their own ways for it.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/permute/permutation.h"

namespace lwstune::internal {

// The axes from the outermost. The input has columns side by side, and the output rows.
struct Zip {
  static constexpr int64_t kMostRows = 4;
  static constexpr int64_t kShortestRow = 16;
  static constexpr int64_t kChunkBytes = 2048;

  std::vector<Axis> planes;
  int64_t origin = 0;  // in the input
  Axis lines{1, 0, 0};
  Axis columns{};
  Axis rows{};

  int64_t row_bytes() const { return columns.extent * columns.in_stride; }
  // Of a line's columns. The last one takes what is left.
  int64_t chunks() const { return std::max<int64_t>(1, row_bytes() / kChunkBytes); }
};

// A unit is one chunk of one line.
using ZipKernel = void (*)(const Zip&, const uint8_t* in, uint8_t* out, int64_t begin, int64_t end);
ZipKernel zip_kernel(const Zip& zip);

}  // namespace lwstune::internal
