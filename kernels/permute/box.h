// Turns the knobs of the OpenCL box variant into a box for one case. box.cl explains the terms.
#pragma once

#include <optional>

#include "kernels/permute/permutation.h"

namespace lwstune::internal {

struct BoxRequest {
  int64_t bytes;      // about how much a group moves
  int64_t row_bytes;  // about how much of it is contiguous in the output
  int64_t vec;
  bool overlap;
  bool may_swizzle;
  int64_t local_budget;
};

struct BoxAxis : Axis {
  int64_t piece = 1;
  int64_t staged = 1;  // more than the piece for an overlap
  int64_t pitch = 0;
};

// One side of a box. Its axes are places among the box's, the innermost first.
struct BoxRows {
  std::vector<size_t> along;
  std::vector<size_t> across;
  int64_t bytes = 0;  // of a row, as it is staged
  int64_t count = 1;
  int64_t alignment = 0;  // of every row's start
  int64_t columns = 0;    // vectors
};

struct Box {
  std::vector<BoxAxis> axes;  // in the output's order, innermost first
  int64_t unit = 0;
  int64_t vec = 0;
  int64_t align = 0;
  BoxRows in;
  BoxRows out;
  bool ragged = false;
  int64_t staged_bytes = 0;
  int64_t strip = 0;
  int64_t swizzle = 0;

  int64_t groups() const;
  // Of an output row, without the overlap.
  int64_t own_bytes() const;
};

// Empty where an axis is reversed, a side has no contiguous axis, or no box fits local memory.
std::optional<Box> choose_box(const Permutation& permutation, const BoxRequest& request);

}  // namespace lwstune::internal
