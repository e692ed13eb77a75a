#include "kernels/im2col/simd.h"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/im2col/simd.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

// Where the first position of a line reads and writes. The corner may lie in the padding.
struct Line {
  Line(const Im2ColGeometry& g, int64_t index)
      : y(index % g.y.out),
        corner(g.size * (index / g.y.out * g.in_stride.n + g.y.source(y, 0) * g.in_stride.h -
                         g.x.pad * g.in_stride.w)),
        out(g.size * (index / g.y.out * g.out_image_stride + y * g.x.out * g.out_row_stride)) {}

  int64_t y;
  int64_t corner;
  int64_t out;
};

HWY_INLINE bool touches_padding(const Slide& slide, int64_t position) {
  const int64_t first = slide.source(position, 0);
  return first < 0 || first + slide.reach() > slide.in;
}

// The taps [first, last) that lie in the image.
std::pair<int64_t, int64_t> inner_taps(const Slide& slide, int64_t position) {
  int64_t first = 0;
  int64_t last = slide.kernel;
  while (first < last && slide.source(position, first) < 0) ++first;
  while (first < last && slide.source(position, last - 1) >= slide.in) --last;
  return {first, last};
}

// Copies the part of [from, from + count) that lies in the input. The rest can only be padding.
void copy_clipped(uint8_t* to, const uint8_t* in, int64_t from, int64_t count, int64_t span) {
  const int64_t first = std::max<int64_t>(from, 0);
  const int64_t last = std::min(from + count, span);
  if (first < last) std::memcpy(to + (first - from), in + first, last - first);
}

HWY_INLINE void pad_taps(const Im2ColGeometry& g, uint8_t* row, int64_t first, int64_t count) {
  if (count == 0) return;
  if (g.out_column_stride == 1) {
    std::memset(row + first * g.size, g.pad_byte, count * g.size);
    return;
  }
  for (int64_t tap = first; tap < first + count; ++tap) {
    std::memset(row + tap * g.out_column_stride * g.size, g.pad_byte, g.size);
  }
}

void put_padding(const Im2ColGeometry& g, uint8_t* row, int64_t y, int64_t x) {
  const auto [top, bottom] = inner_taps(g.y, y);
  const auto [left, right] = inner_taps(g.x, x);
  const int64_t pixel = g.nhwc ? g.channels : 1;
  const int64_t line = g.x.kernel * pixel;
  const int64_t taps = g.taps();
  for (int64_t plane = 0; plane < taps; plane += g.y.kernel * line) {
    pad_taps(g, row, plane, top * line);
    pad_taps(g, row, plane + bottom * line, (g.y.kernel - bottom) * line);
    for (int64_t ky = top; ky < bottom && right - left < g.x.kernel; ++ky) {
      pad_taps(g, row, plane + ky * line, left * pixel);
      pad_taps(g, row, plane + ky * line + right * pixel, (g.x.kernel - right) * pixel);
    }
  }
}

HWY_INLINE void put_bias(const Im2ColGeometry& g, uint8_t* row) {
  if (g.bias) std::memcpy(row + g.taps() * g.out_column_stride * g.size, &g.one, g.size);
}

// kWidth is the power of two that a piece is rounded up to, or 0 for pieces longer than a line. The
// excess of a move lands where the next piece then goes.
template <int64_t kWidth>
HWY_INLINE void move_pieces(uint8_t* to, int64_t to_step, const uint8_t* corner,
                            const int64_t* offset, const int64_t* last, int64_t length) {
  if constexpr (kWidth == 0) {
    for (; offset <= last; ++offset, to += to_step) {
      const uint8_t* from = corner + *offset;
      for (int64_t at = 0; at < length - kLine; at += kLine) {
        prefetch(to, at + kAhead);
        move<kLine>(to + at, from + at);
      }
      prefetch(to, length - kLine + kAhead);
      move<kLine>(to + length - kLine, from + length - kLine);
    }
  } else {
    const int64_t row_bytes = (last - offset + 1) * length;
    for (int64_t at = 0; at < row_bytes; at += kLine)
      prefetch(to, at + std::max(kAhead, row_bytes));
#pragma GCC unroll 4
    for (; offset < last; ++offset, to += to_step) move<kWidth>(to, corner + *offset);
    if (length == kWidth) {
      move<kWidth>(to, corner + *last);
    } else if constexpr (kWidth > 2) {
      move_short<kWidth / 2>(to, corner + *last, length);
    }
  }
}

template <int64_t kWidth>
void copy_pieces(const WindowPieces& pieces, const uint8_t* in, uint8_t* out, int64_t begin,
                 int64_t end) {
  const Im2ColGeometry g = pieces.g;
  const int64_t length = pieces.length;
  const int64_t* offsets = pieces.offsets.data();
  const int64_t count = std::ssize(pieces.offsets);
  const int64_t to_step = length * g.out_column_stride;
  const int64_t last_corner = g.in_span - pieces.reach - std::max(length, kWidth);
  for (int64_t index = begin; index < end; ++index) {
    const Line line(g, index);
    const bool border = touches_padding(g.y, line.y);
    for (int64_t x = 0; x < g.x.out; ++x) {
      const int64_t corner = line.corner + x * g.x.stride * g.in_stride.w * g.size;
      uint8_t* row = out + line.out + x * g.out_row_stride * g.size;
      if (corner >= 0 && corner <= last_corner) {
        move_pieces<kWidth>(row, to_step, in + corner, offsets, offsets + count - 1, length);
      } else {
        for (int64_t i = 0; i < count; ++i) {
          copy_clipped(row + i * to_step, in, corner + offsets[i], length, g.in_span);
        }
      }
      if (border || touches_padding(g.x, x)) put_padding(pieces.g, row, line.y, x);
      put_bias(g, row);
    }
  }
}

// The distances from the window's corner that lie in the image: above `before`, below `end`.
struct Inside {
  Inside() = default;
  Inside(const Slide& slide, int64_t position)
      : before(clamped(-slide.source(position, 0) - 1)),
        end(clamped(slide.in - slide.source(position, 0))) {}

  static int8_t clamped(int64_t value) {
    return static_cast<int8_t>(std::clamp<int64_t>(value, -1, INT8_MAX));
  }

  int8_t before = 0;
  int8_t end = 0;
};

template <class Tag>
HWY_INLINE hn::Vec<Tag> padded(Tag tag, hn::Vec<Tag> values, const int8_t* distances, Inside inside,
                               hn::Vec<Tag> padding) {
  constexpr hn::RebindToSigned<Tag> kSigned;
  const auto distance = hn::LoadU(kSigned, distances);
  const auto keep = hn::And(hn::Gt(distance, hn::Set(kSigned, inside.before)),
                            hn::Lt(distance, hn::Set(kSigned, inside.end)));
  return hn::IfThenElse(hn::RebindMask(tag, keep), values, padding);
}

// Transposes the square of elements in each 16-byte block of `rows`.
template <class Element, class Tag, size_t kSide>
HWY_INLINE void transpose(Tag tag, hn::Vec<Tag> (&rows)[kSide]) {
  constexpr hn::Repartition<Element, Tag> kElements;
#pragma GCC unroll 4
  for (size_t round = 1; round < kSide; round *= 2) {
    hn::Vec<Tag> next[kSide];
#pragma GCC unroll 8
    for (size_t i = 0; i < kSide / 2; ++i) {
      const auto a = hn::BitCast(kElements, rows[i]);
      const auto b = hn::BitCast(kElements, rows[i + kSide / 2]);
      next[2 * i] = hn::BitCast(tag, hn::InterleaveLower(kElements, a, b));
      next[2 * i + 1] = hn::BitCast(tag, hn::InterleaveUpper(kElements, a, b));
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) rows[i] = next[i];
  }
}

// The positions whose first taps lie within the same 16 bytes of input.
template <size_t kSide>
struct Strip {
  int64_t corner = 0;
  uint8_t* out = nullptr;
  uint32_t wanted = 0;  // bit i: the window at element i is a position
  uint32_t border = 0;  // bit i: it touches the left or right padding
  std::array<Inside, kSide> across{};
  bool row_border = false;
  Inside down;
};

template <class Element, int64_t kWidth>
void transpose_strip(const WindowPieces& pieces, const uint8_t* in,
                     const Strip<kBlock / sizeof(Element)>& strip) {
  constexpr hn::CappedTag<uint8_t, kWidth> kTag;
  constexpr int64_t kSize = sizeof(Element);
  constexpr size_t kSide = kBlock / kSize;
  constexpr int64_t kTaps = hn::MaxLanes(kTag) / kSize;
  const int64_t taps = std::ssize(pieces.offsets);
  const int64_t span = pieces.g.in_span;
  const int64_t pitch = pieces.g.out_row_stride * kSize;
  const int64_t ahead = std::max(kAhead, std::popcount(strip.wanted) * pitch);
  const uint32_t wanted = strip.wanted;
  const uint32_t border = strip.border;
  const bool all_inside = strip.corner >= 0 && strip.corner + pieces.reach + kBlock <= span;
  const auto padding = hn::Set(kTag, pieces.g.pad_byte);
  std::array<uint8_t, kTaps * kBlock> spare;
  std::array<int64_t, kTaps> spare_offsets;
  // The next strip's output is fetched in order, a line for each line that is written.
  int64_t fetched = ahead;

  for (int64_t next = 0; next < taps; next += kTaps) {
    const int64_t tap = std::min(next, taps - kTaps);
    const int64_t* offsets = &pieces.offsets[tap];
    const uint8_t* base = spare.data();
    if (all_inside) {
      base = in + strip.corner;
    } else {
      for (int64_t i = 0; i < kTaps; ++i) {
        const int64_t from = strip.corner + offsets[i];
        spare_offsets[i] = i * kBlock;
        if (from >= 0 && from + kBlock <= span) {
          move<kBlock>(&spare[i * kBlock], in + from);
        } else {
          copy_clipped(&spare[i * kBlock], in, from, kBlock, span);
        }
      }
      offsets = spare_offsets.data();
    }

    hn::Vec<decltype(kTag)> rows[kSide];
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) rows[i] = load_blocks(kTag, base, offsets + i, kSide);
    transpose<Element>(kTag, rows);
    if (strip.row_border) {
#pragma GCC unroll 16
      for (size_t i = 0; i < kSide; ++i) {
        rows[i] = padded(kTag, rows[i], &pieces.down[tap * kSize], strip.down, padding);
      }
    }
    uint8_t* to = strip.out + tap * kSize;
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) {
      if ((wanted >> i & 1) == 0) continue;
      if ((border >> i & 1) != 0) {
        rows[i] = padded(kTag, rows[i], &pieces.across[tap * kSize], strip.across[i], padding);
      }
      prefetch(strip.out, fetched);
      fetched += kTaps * kSize;
      hn::StoreU(rows[i], kTag, to);
      to += pitch;
    }
  }
}

// There are more channels than a hardware prefetcher has streams.
void prefetch_next_line(const Im2ColGeometry& g, const uint8_t* in, int64_t corner) {
  const int64_t reach = g.y.reach();
  for (int64_t c = 0; c < g.channels; ++c) {
    for (int64_t y = std::max(reach, g.y.stride); y < reach + g.y.stride; ++y) {
      const int64_t row = corner + (c * g.in_stride.c + y * g.in_stride.h + g.x.pad) * g.size;
      for (int64_t at = g.x.in * g.size - 1; at >= 0; at -= kLine) prefetch(in, row + at);
    }
  }
}

template <class Element, int64_t kWidth>
void transpose_lines(const WindowPieces& pieces, const uint8_t* in, uint8_t* out, int64_t begin,
                     int64_t end) {
  constexpr int64_t kSide = kBlock / sizeof(Element);
  const Im2ColGeometry& g = pieces.g;
  const int64_t pitch = g.out_row_stride * g.size;
  for (int64_t index = begin; index < end; ++index) {
    const Line line(g, index);
    prefetch_next_line(g, in, line.corner);
    for (int64_t x = 0; x < g.x.out;) {
      Strip<kSide> strip{.corner = line.corner + x * g.x.stride * g.size,
                         .out = out + line.out + x * pitch,
                         .row_border = touches_padding(g.y, line.y),
                         .down = Inside(g.y, line.y)};
      for (int64_t i = 0; i < kSide && x < g.x.out; i += g.x.stride, ++x) {
        strip.wanted |= 1U << i;
        if (touches_padding(g.x, x)) {
          strip.border |= 1U << i;
          strip.across[i] = Inside(g.x, x);
        }
        put_bias(g, out + line.out + x * pitch);
      }
      transpose_strip<Element, kWidth>(pieces, in, strip);
    }
  }
}

WindowKernel pick_pieces(int64_t length) {
  constexpr std::array<WindowKernel, 7> kByWidth{copy_pieces<1>, copy_pieces<2>,  copy_pieces<4>,
                                                 copy_pieces<8>, copy_pieces<16>, copy_pieces<32>,
                                                 copy_pieces<64>};
  if (length > kLine) return copy_pieces<0>;
  return kByWidth[std::bit_width(static_cast<uint64_t>(length - 1))];
}

// The widest vector that a row's taps fill.
template <class Element, int64_t kWidth = HWY_MAX_BYTES>
WindowKernel pick_width(int64_t tap_bytes) {
  if constexpr (kWidth > kBlock) {
    if (tap_bytes < kWidth) return pick_width<Element, kWidth / 2>(tap_bytes);
  }
  return transpose_lines<Element, kWidth>;
}

WindowKernel pick_transposing(int64_t element_size, int64_t tap_bytes) {
  switch (element_size) {
    case 1:
      return pick_width<uint8_t>(tap_bytes);
    case 2:
      return pick_width<uint16_t>(tap_bytes);
    case 4:
      return pick_width<uint32_t>(tap_bytes);
    default:
      return pick_width<uint64_t>(tap_bytes);
  }
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(pick_pieces);
HWY_EXPORT(pick_transposing);

WindowKernel pieces_kernel(int64_t length) { return HWY_DYNAMIC_DISPATCH(pick_pieces)(length); }

WindowKernel transposing_kernel(int64_t element_size, int64_t tap_bytes) {
  return HWY_DYNAMIC_DISPATCH(pick_transposing)(element_size, tap_bytes);
}

}  // namespace lwstune::internal
#endif
