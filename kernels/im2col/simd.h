// The CPU kernels for im2col. Both read a window as though the image had no edges, and then put the
// padding in. Each call picks the code for the best instruction set.
#pragma once

#include <vector>

#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

// An output row as pieces of equal length that are contiguous in the input. All is in bytes.
struct WindowPieces {
  Im2ColGeometry g;
  int64_t length = 0;
  std::vector<int64_t> offsets{};  // from the window's corner
  int64_t reach = 0;               // the largest offset

  // For the transposing kernel, whose pieces are single taps: for each byte of a row, how far its
  // tap lies from the corner.
  std::vector<int8_t> down{};
  std::vector<int8_t> across{};
};

// Writes the positions of lines [begin, end). Line i is output y = i % OH of image i / OH.
using WindowKernel = void (*)(const WindowPieces&, const uint8_t* in, uint8_t* out, int64_t begin,
                              int64_t end);

// Copies each piece with one or a few vector moves.
WindowKernel pieces_kernel(int64_t length);

// For NCHW: loads 16 bytes of neighbouring positions for each tap, and transposes them in
// registers. A row must have at least 16 bytes of taps.
WindowKernel transposing_kernel(int64_t element_size, int64_t tap_bytes);

}  // namespace lwstune::internal
