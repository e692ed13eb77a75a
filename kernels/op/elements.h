// Element access for the references.
#pragma once

#include <cstring>

#include "kernels/op/op_def.h"

namespace lwstune::internal {

// Offsets are in elements, from the start of the view.
template <int64_t kSize>
struct Elements {
  const std::byte* in;
  std::byte* out;

  void copy(int64_t to, int64_t from) const {
    std::memcpy(out + to * kSize, in + from * kSize, kSize);
  }
  void set(int64_t to, uint64_t bits) const { std::memcpy(out + to * kSize, &bits, kSize); }
};

// Calls `body` with the Elements for the problem's type.
template <class Body>
void with_elements(const Problem& problem, const std::byte* in, std::byte* out, Body body) {
  in += start_bytes(problem.in);
  out += start_bytes(problem.out);
  switch (element_size(problem.in.dtype)) {
    case 1:
      return body(Elements<1>{in, out});
    case 2:
      return body(Elements<2>{in, out});
    case 4:
      return body(Elements<4>{in, out});
    default:
      return body(Elements<8>{in, out});
  }
}

inline int64_t offset_of(const Nchw& strides, int64_t n, int64_t c, int64_t y, int64_t x) {
  return n * strides.n + c * strides.c + y * strides.h + x * strides.w;
}

// Calls body(c, y, x) for each place of an image, in the memory order of `layout`.
template <class Body>
void for_each_place(Layout layout, const Nchw extents, Body body) {
  if (layout == Layout::kNchw) {
    for (int64_t c = 0; c < extents.c; ++c) {
      for (int64_t y = 0; y < extents.h; ++y) {
        for (int64_t x = 0; x < extents.w; ++x) body(c, y, x);
      }
    }
  } else {
    for (int64_t y = 0; y < extents.h; ++y) {
      for (int64_t x = 0; x < extents.w; ++x) {
        for (int64_t c = 0; c < extents.c; ++c) body(c, y, x);
      }
    }
  }
}

}  // namespace lwstune::internal
