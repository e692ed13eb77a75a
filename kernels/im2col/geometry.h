#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "spec/values/view.h"

namespace lwstune::internal {

// One spatial dimension of the sliding window.
struct Slide {
  int64_t in;  // the input's extent
  int64_t kernel;
  int64_t stride;
  int64_t pad;  // before the first element
  int64_t dilation;
  int64_t out;  // the number of positions

  int64_t reach() const { return dilation * (kernel - 1) + 1; }
  // The padded input that `positions` neighbouring positions cover.
  int64_t cover(int64_t positions) const { return (positions - 1) * stride + reach(); }
  int64_t source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad;
  }
  // The taps [first, last) of a position that lie in the image.
  std::pair<int64_t, int64_t> inner_taps(int64_t position) const {
    int64_t first = 0;
    int64_t last = kernel;
    while (first < last && source(position, first) < 0) ++first;
    while (first < last && source(position, last - 1) >= in) --last;
    return {first, last};
  }
  // The positions [first, last) whose taps all lie in the image.
  std::pair<int64_t, int64_t> inner_positions() const {
    const int64_t room = in + pad - reach();
    return {pad == 0 ? 0 : (pad - 1) / stride + 1, room < 0 ? 0 : room / stride + 1};
  }
};

// The distinct ranges of taps that lie in the image, and each position's index among them.
struct Overlaps {
  explicit Overlaps(const Slide& slide) {
    for (int64_t position = 0; position < slide.out; ++position) {
      const auto range = slide.inner_taps(position);
      if (ranges.empty() || ranges.back() != range) ranges.push_back(range);
      index.push_back(static_cast<int32_t>(ranges.size() - 1));
    }
  }

  std::vector<std::pair<int64_t, int64_t>> ranges;
  std::vector<int32_t> index;
};

// An im2col case in numbers. Strides are in elements.
struct Im2ColGeometry {
  bool nhwc;
  int64_t size;  // of an element
  int64_t batch;
  int64_t channels;
  Slide y;
  Slide x;
  bool bias;
  uint8_t pad_byte;  // every byte of a padding element
  uint64_t one;      // the bits of the bias element
  Nchw in_stride;
  int64_t out_image_stride;
  int64_t out_row_stride;
  int64_t out_column_stride;
  int64_t in_span;  // these four are in bytes
  int64_t out_span;
  int64_t in_alignment;
  int64_t out_alignment;
  bool out_dense;

  int64_t taps() const { return channels * y.kernel * x.kernel; }
  // The rows of input that a window meets; in NCHW each channel has its own.
  int64_t slices() const { return (nhwc ? 1 : channels) * y.kernel; }
  int64_t row_length() const { return taps() + (bias ? 1 : 0); }
  int64_t out_bytes() const { return batch * y.out * x.out * row_length() * size; }
  // From the start of the last image to the end of the input.
  int64_t image_span() const { return in_span - (batch - 1) * in_stride.n * size; }

  // Where element k of a row comes from, counted from the window's corner.
  struct Tap {
    int64_t c, down, across;
  };
  Tap tap(int64_t k) const {
    const int64_t area = y.kernel * x.kernel;
    const int64_t place = nhwc ? k / channels : k % area;
    return {nhwc ? k % channels : k / area, place / x.kernel * y.dilation,
            place % x.kernel * x.dilation};
  }
  // Where the byte `at` of a position's row lies in an image. Empty in the padding.
  std::optional<int64_t> source_of(int64_t line, int64_t position, int64_t at) const {
    const auto [c, down, across] = tap(at / size);
    const int64_t row = y.source(line, 0) + down;
    const int64_t column = x.source(position, 0) + across;
    if (row < 0 || row >= y.in || column < 0 || column >= x.in) return std::nullopt;
    return size * (c * in_stride.c + row * in_stride.h + column * in_stride.w) + at % size;
  }
};

}  // namespace lwstune::internal
