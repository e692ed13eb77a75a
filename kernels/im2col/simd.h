// The CPU kernels for im2col. They read a window as though the image had no edges, and then put the
// padding in. Each call picks the code for the best instruction set.
#pragma once

#include <array>
#include <vector>

#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

// For each way in which windows overlap the padding, 0xff for each byte of a row that is kept.
struct PaddingMasks {
  static constexpr int64_t kOverhang = 64;  // each mask goes this far into its next period

  int64_t period = 0;  // 0 without masks
  std::vector<uint8_t> bytes{};
  // The mask of position (y, x) starts at by_y[y] + by_x[x].
  std::vector<int32_t> by_y{};
  std::vector<int32_t> by_x{};
};

// A copy of the input that a few lines read, in which a stride of 2 has become 1. Rows that differ
// modulo the stride go to different planes, and so do even and odd columns.
struct Band {
  static constexpr int64_t kMostBytes = 24 * 1024;
  struct Plane {
    int64_t offset;      // of its first row in the input, from the band's first corner
    int64_t extra_rows;  // beyond one for each line
  };

  int64_t lines = 1;
  int64_t pitch = 0;
  int64_t plane_bytes = 0;
  std::vector<Plane> planes{};  // none without a band; a plane's odd columns follow it
  std::array<uint8_t, 16> even_first{};
};

// An output row as pieces of equal length that are contiguous in the input. All is in bytes.
struct WindowPieces {
  Im2ColGeometry g;
  bool stream = false;  // rows go to a buffer, and from there past the caches
  int64_t length = 0;
  int64_t count = 0;  // in a row
  // From the window's corner, in the band if there is one. Where rows lie end to end, those of the
  // next `positions` - 1 follow.
  std::vector<int64_t> offsets{};
  int64_t positions = 1;  // written at once
  int64_t reach = 0;      // the largest offset within a row
  // The rows of input that a line or band reads and the one before it does not, from its first
  // corner.
  std::vector<int64_t> new_rows{};
  int64_t in_row_bytes = 0;
  PaddingMasks masks{};
  Band band{};
};

// To stream, the output must be dense, and the rows that a kernel writes at once must fit in this.
constexpr int64_t kWindowStageBytes = 40 * 1024;

// Writes the positions of lines [begin, end). Line i is output y = i % OH of image i / OH.
using WindowKernel = void (*)(const WindowPieces&, const uint8_t* in, uint8_t* out, int64_t begin,
                              int64_t end);

// Copies each piece with one or a few vector moves. Writes the rows of `positions` at once.
WindowKernel pieces_kernel(int64_t length);

// For NCHW: loads 16 bytes of neighbouring positions for each tap, transposes them in registers,
// and writes their rows at once. A row must have at least 16 bytes of taps. `along_lines` loads a
// whole vector of positions instead. That needs a band, and elements of 1 or 2 bytes.
WindowKernel transposing_kernel(int64_t element_size, int64_t tap_bytes, bool along_lines);

}  // namespace lwstune::internal
