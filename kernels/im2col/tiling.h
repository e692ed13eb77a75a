// Turns the knobs of the OpenCL tile variant into a tile for one case. tile.cl explains the terms.
#pragma once

#include <optional>

#include "kernels/im2col/geometry.h"

namespace lwstune::internal {

struct TileRequest {
  int64_t out_bytes;      // about how much a group writes
  int64_t segment_bytes;  // at least how much of it is contiguous, where channels are split
  int64_t vec;
  int64_t align;
  int64_t local_budget;
};

struct Tiling {
  int64_t channels = 0;
  int64_t width = 0;
  int64_t rows = 0;
  bool whole = false;
  bool flat = false;
  bool ragged = false;
  int64_t align = 0;

  int64_t stage = 0;
  bool unaligned = false;
  bool bands = false;
  int64_t line_step = 0;
  int64_t lines = 0;
  int64_t line_words = 0;
  int64_t line_pitch = 0;
  int64_t plane_pitch = 0;

  int64_t x_step = 0;
  int64_t y_step = 0;
  int64_t columns = 0;

  int64_t work_items() const { return y_step * (whole ? 1 : x_step) * columns; }
};

// Empty where the view's lines are not contiguous or no patch fits local memory.
std::optional<Tiling> choose_tiling(const Im2ColGeometry& g, const TileRequest& request);

}  // namespace lwstune::internal
