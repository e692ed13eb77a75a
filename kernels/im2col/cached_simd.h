// The CPU kernels for an im2col with a dense output that fits in a cache. They write it in order,
// padding and all, from tables that are made once for the case. Everything is in bytes.
#pragma once

#include <array>
#include <vector>

#include "base/numbers.h"
#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

// `slices`: a window is a few slices of the input's rows, each of which is one move.
struct WindowSlices {
  static constexpr int64_t kMostSlices = 512;
  struct Row {
    int64_t offset;  // from the start of the window's top row
    int64_t tap;
  };

  Im2ColGeometry g;
  int64_t pixel = 0;
  std::vector<Row> rows{};
  std::vector<uint8_t> padding{};  // stands for a row of the input
};

// Line i is output y = i % OH of image i / OH.
using SliceKernel = void (*)(const WindowSlices&, const uint8_t* in, uint8_t* out, int64_t begin,
                             int64_t end);
SliceKernel slice_kernel(int64_t slice_bytes);

// `columns`, for NCHW and a window that is 3 or 5 wide. A line's rows of input, one for each
// channel and vertical tap, are transposed into columns, a vector's worth of rows at a time. Those
// rows' windows lie end to end in `width` registers. To take in a column, they move down by one
// element, and the column is blended in: row r is loaded into lane (r * width + width - 1) % lanes,
// which is where its newest element belongs. With an odd width, no two rows need the same lane.
struct WindowColumns {
  // The rows that fill one vector.
  struct Group {
    int64_t first = 0;  // its place in a row of output
    int64_t bytes = 0;
    std::array<int64_t, 64> offsets{};  // by lane, from the start of the window's top row
    int64_t reach = 0;                  // the largest of them
    std::array<uint8_t, 64> keep{};     // 0 for those in the padding
  };
  // 16 bytes of each row. The masks have a bit for each column.
  struct Block {
    int64_t offset;
    uint32_t taken;
    uint32_t ends;  // a window ends there
  };

  Im2ColGeometry g;
  int64_t vector = 0;
  // The groups of the lines whose windows overlap the padding alike.
  std::vector<std::vector<Group>> kinds{};
  std::vector<int32_t> kind_of_line{};
  std::vector<Block> blocks{};
  uint32_t ends_in_padding = 0;
  std::vector<uint8_t> newest{};  // 0xff for each window's last element
};

// The widest vector that the columns' kernel has.
int64_t widest_column_vector();

using ColumnKernel = void (*)(const WindowColumns&, const uint8_t* in, uint8_t* out, int64_t begin,
                              int64_t end);
// To stream, the vectors must be whole lines of the cache, and the rows must start on those.
ColumnKernel column_kernel(const WindowColumns& columns, bool stream);

}  // namespace lwstune::internal
