// How the CPU's `blocked` kernel cuts up a transposition, at three levels:
//
// - A panel is a unit of work. It has long rows in the input, which are prefetched in order.
// - A tile is the part of a panel that is reordered into a buffer in the nearest cache. It has long
//   rows in the output, which are written from there as whole lines.
// - A block is up to 16 bytes from each of a few rows of a tile, and is transposed in registers.
//
// All tiles have one shape, so one list of steps serves them all. The last tile or block on an axis
// moves back to overlap the one before it. Everything is in bytes.
#pragma once

#include <array>
#include <optional>

#include "kernels/permute/permutation.h"

namespace lwstune::internal {

struct BlockedAxis : Axis {
  int64_t tile = 1;          // a tile's extent
  int64_t panel = 1;         // a multiple of it
  int64_t stage_stride = 0;  // in the buffer
  // Where a tile overlaps the one before it, what each shared index takes off its write.
  int64_t row_bytes = 0;
  int64_t rows = 0;
};

// One block for each 16 bytes of a vector.
struct BlockStep {
  int64_t in = 0;
  int64_t stage = 0;
  int64_t reach = 0;  // the end of its furthest load
  // Where its offsets start in Blocking::offsets: `side` of them for each block.
  int32_t loads = 0;
  int32_t stores = 0;
  // The blocks lie side by side, so that whole vectors move.
  bool wide_loads = false;
  bool wide_stores = false;
};

struct RunMove {
  int64_t in;
  int64_t stage;
};

struct Blocking {
  static constexpr int64_t kLargestTile = 32 * 1024;
  static constexpr int64_t kStageBytes = kLargestTile * 5 / 4;
  using Shuffle = std::array<uint8_t, 16>;

  std::vector<BlockedAxis> axes;  // in the input's order, innermost first
  int64_t panels = 0;
  int64_t run = 0;
  int64_t origin = 0;
  int64_t in_span = 0;

  // A panel's rows in the input end on the axis `in_axis`.
  std::vector<int64_t> in_rows;
  size_t in_axis = 0;

  // A tile's rows in the output. They lie `pitch` apart in the buffer.
  std::vector<int64_t> out_rows;
  int64_t out_row_bytes = 0;
  int64_t pitch = 0;

  // The vectors that a step transposes, or 0 where runs are moved one by one.
  int64_t side = 0;
  int64_t stored = 0;  // how many of them hold output
  std::optional<Shuffle> before;
  std::optional<Shuffle> after;
  std::vector<BlockStep> steps;
  std::vector<int64_t> offsets;
  // The runs that the excess of a later store spoils, to be copied again.
  std::vector<RunMove> repairs;

  // Without steps: run j of row i comes from row_sources[i] + run_sources[j].
  std::vector<int64_t> row_sources;
  std::vector<int64_t> run_sources;
  int64_t reach = 0;  // the largest such sum
};

// Whether runs are short, and neighbours along one axis in the input and another in the output.
bool can_block(const Permutation& permutation);

Blocking make_blocking(const Permutation& permutation, int64_t vector_bytes);

}  // namespace lwstune::internal
