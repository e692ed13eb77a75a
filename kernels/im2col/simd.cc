#include "kernels/im2col/simd.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/numbers.h"
#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/im2col/simd.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/im2col/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

using namespace im2col;

HWY_NOINLINE void copy_exactly(const WindowPieces& pieces, const uint8_t* in, int64_t corner,
                               uint8_t* row) {
  for (int64_t i = 0; i < pieces.count; ++i, row += pieces.length * pieces.g.out_column_stride) {
    copy_clipped(row, in, corner + pieces.offsets[i], pieces.length, pieces.g.in_span);
  }
}

// As gather_runs(), but with no excess after the last piece.
template <int64_t kWidth>
HWY_INLINE void gather_pieces(uint8_t* to, const uint8_t* corner, const int64_t* offset,
                              const int64_t* end, int64_t step, int64_t length) {
  to = gather_runs<kWidth>(to, corner, offset, end - 1, step, length);
  const uint8_t* from = corner + end[-1];
  if constexpr (kWidth == 0) {
    for (int64_t at = 0; at < length - kLine; at += kLine) move<kLine>(to + at, from + at);
    move<kLine>(to + length - kLine, from + length - kLine);
  } else if constexpr (kWidth <= 2) {
    move<kWidth>(to, from);
  } else {
    move_short<kWidth / 2>(to, from, length);
  }
}

// kWidth is that of gather_runs().
template <int64_t kWidth>
void copy_pieces(const WindowPieces& pieces, const uint8_t* in, uint8_t* out, int64_t begin,
                 int64_t end) {
  const Im2ColGeometry g = pieces.g;
  const int64_t length = pieces.length;
  const int64_t step = length * g.out_column_stride;
  const int64_t pitch = g.out_row_stride * g.size;
  const int64_t across = g.x.stride * g.in_stride.w * g.size;
  const int64_t in_turn = round_up(ceil_div(kTurn, length), kWidth == 0 ? 1 : 8);
  const int64_t* offsets = pieces.offsets.data();
  const int64_t last_corner =
      g.in_span - pieces.reach - (kWidth == 0 ? round_up(length, kLine) : kWidth);
  const bool one_list = std::ssize(pieces.offsets) == pieces.positions * pieces.count;
  const Finisher finisher(pieces);
  alignas(kLine) std::array<Stage, 2> stages;
  Walk walk(g, Walk::in_input(g), begin, end);
  Transfers transfers(pieces, in, out, walk.out(), stages);
  while (!walk.done()) {
    if (walk.x() == 0) transfers.prefetch_for(walk.corner_after(1));
    const int64_t corner = walk.corner();
    int64_t positions = std::min(pieces.positions, walk.left_in_line());
    if (corner < 0 || corner + (positions - 1) * across > last_corner) positions = 1;
    uint8_t* rows = transfers.claim(walk.out(), positions * pitch);
    if (corner < 0 || corner > last_corner) {
      copy_exactly(pieces, in, corner, rows);
    } else if (one_list) {
      const int64_t count = positions * pieces.count;
      for (int64_t i = 0; i < count;) {
        // A short rest is not worth a turn of its own.
        const int64_t now = count - i < 2 * in_turn ? count - i : in_turn + 1;
        transfers.turn(now * length);
        gather_pieces<kWidth>(rows + i * step, in + corner, offsets + i, offsets + i + now, step,
                              length);
        i += now;
      }
    } else {
      transfers.turn(positions * pieces.count * length);
      for (int64_t i = 0; i < positions; ++i) {
        gather_pieces<kWidth>(rows + i * pitch, in + corner + i * across, offsets,
                              offsets + pieces.count, step, length);
      }
    }
    finisher.finish(rows, walk.y(), walk.x(), positions);
    walk.skip(positions);
  }
  transfers.finish();
}

// Copies of the loads for some taps, for when one would lie outside the input.
template <int64_t kTaps>
struct SpareLoads {
  HWY_NOINLINE void fill(const uint8_t* in, int64_t corner, const int64_t* taps, int64_t span) {
    for (int64_t i = 0; i < kTaps; ++i) {
      const int64_t from = corner + taps[i];
      offsets[i] = i * kBlock;
      if (from >= 0 && from + kBlock <= span) {
        move<kBlock>(&bytes[i * kBlock], in + from);
      } else {
        copy_clipped(&bytes[i * kBlock], in, from, kBlock, span);
      }
    }
  }

  std::array<uint8_t, kTaps * kBlock> bytes;
  std::array<int64_t, kTaps> offsets;
};

// What the transposition reads: the input, or a band's copy of it.
struct Source {
  const uint8_t* bytes;
  int64_t span;
};

// The positions whose corners lie within the same 16 bytes of the source, on one line or two.
struct Strip {
  struct Part {
    int64_t y = 0;
    int64_t x = 0;
    int64_t count = 0;
  };

  int64_t corner;
  uint32_t wanted = 0;  // bit i: the window at element i is a position
  std::array<Part, 2> parts{};
};

// Each block of a vector takes other taps of the same positions.
template <int64_t kSize, int64_t kWidth>
HWY_INLINE void transpose_strip(const WindowPieces& pieces, Source source, const Strip& strip,
                                uint8_t* rows, Transfers& transfers) {
  constexpr hn::CappedTag<uint8_t, kWidth> kTag;
  constexpr size_t kSide = kBlock / kSize;
  constexpr int64_t kTaps = hn::MaxLanes(kTag) / kSize;
  constexpr size_t kStepsInTurn = std::max<int64_t>(1, kTurn / kSide / kWidth);
  const int64_t taps = pieces.count;
  const int64_t pitch = pieces.g.out_row_stride * kSize;
  const int64_t positions = strip.parts[0].count + strip.parts[1].count;
  const uint32_t wanted = strip.wanted;
  const bool all_inside = strip.corner >= 0 && strip.corner + pieces.reach + kBlock <= source.span;
  const int64_t* all_offsets = pieces.offsets.data();
  SpareLoads<kTaps> spare;
  size_t steps = 0;
  for (int64_t next = 0; next < taps; next += kTaps) {
    if (steps++ % kStepsInTurn == 0) {
      transfers.turn(positions * kSize * std::min<int64_t>(kStepsInTurn * kTaps, taps - next));
    }
    const int64_t tap = std::min(next, taps - kTaps);
    const int64_t* offsets = all_offsets + tap;
    const uint8_t* base = spare.bytes.data();
    if (HWY_LIKELY(all_inside)) {
      base = source.bytes + strip.corner;
    } else {
      spare.fill(source.bytes, strip.corner, offsets, source.span);
      offsets = spare.offsets.data();
    }
    hn::Vec<decltype(kTag)> vectors[kSide];
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) vectors[i] = load_blocks(kTag, base, offsets + i, kSide);
    transpose(kTag, vectors);
    uint8_t* to = rows + tap * kSize;
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) {
      if ((wanted >> i & 1) == 0) continue;
      hn::StoreU(vectors[i], kTag, to);
      to += pitch;
    }
  }
}

// `stride` is in elements of the source. `prefetch` is for a walk through the input.
template <int64_t kSize, int64_t kWidth>
HWY_INLINE void transpose_strips(const WindowPieces& pieces, Source source, int64_t stride,
                                 bool prefetch, Walk& walk, const Finisher& finisher,
                                 Transfers& transfers) {
  constexpr int64_t kSide = kBlock / kSize;
  const int64_t pitch = pieces.g.out_row_stride * kSize;
  // By the element at which a part starts: how many positions fit.
  std::array<int64_t, kSide> room{};
  uint32_t pattern = 0;
  for (int64_t i = 0; i < kSide; ++i) room[i] = ceil_div(kSide - i, stride);
  for (int64_t i = 0; i < kSide; i += stride) pattern |= 1U << i;
  while (!walk.done()) {
    Strip strip{.corner = walk.corner()};
    const int64_t offset = walk.out();
    for (Strip::Part& part : strip.parts) {
      const int64_t element = (walk.corner() - strip.corner) / kSize;
      if (element < 0 || element >= kSide || strip.wanted >> element != 0) break;
      if (prefetch && walk.x() == 0) transfers.prefetch_for(walk.corner_after(1));
      part = {walk.y(), walk.x(), std::min(room[element], walk.left_in_line())};
      strip.wanted |= (pattern & ((2U << (part.count - 1) * stride) - 1)) << element;
      walk.skip(part.count);
      if (walk.done() || walk.x() != 0 || walk.y() == 0) break;
    }
    const auto [first, second] = strip.parts;
    uint8_t* rows = transfers.claim(offset, (first.count + second.count) * pitch);
    transpose_strip<kSize, kWidth>(pieces, source, strip, rows, transfers);
    finisher.finish(rows, first.y, first.x, first.count);
    if (second.count > 0) {
      finisher.finish(rows + first.count * pitch, second.y, second.x, second.count);
    }
  }
}

template <size_t kLane = 0, class Tag, size_t kSide>
HWY_INLINE void store_positions(Tag tag, const hn::Vec<Tag> (&vectors)[kSide], size_t count,
                                uint8_t* to, int64_t pitch) {
#pragma GCC unroll 16
  for (size_t i = 0; i < kSide; ++i, to += pitch) {
    if (kLane * kSide + i >= count) return;
    hn::StoreU(block_of<kLane>(tag, vectors[i]), hn::Full128<uint8_t>(), to);
  }
  if constexpr ((kLane + 1) * kBlock < hn::MaxLanes(Tag())) {
    store_positions<kLane + 1>(tag, vectors, count, to, pitch);
  }
}

// For short rows in long lines: each block of a vector takes other positions of the same taps.
template <int64_t kSize>
HWY_INLINE void transpose_along_lines(const WindowPieces& pieces, const uint8_t* band, Walk& walk,
                                      const Finisher& finisher, Transfers& transfers) {
  constexpr hn::CappedTag<uint8_t, kLine> kTag;
  constexpr int64_t kSide = kBlock / kSize;
  const int64_t taps = pieces.count;
  const int64_t pitch = pieces.g.out_row_stride * kSize;
  const int64_t* offsets = pieces.offsets.data();
  while (!walk.done()) {
    const int64_t count = std::min<int64_t>(hn::MaxLanes(kTag) / kSize, walk.left_in_line());
    const uint8_t* corner = band + walk.corner();
    uint8_t* rows = transfers.claim(walk.out(), count * pitch);
    for (int64_t next = 0; next < taps; next += kSide) {
      transfers.turn(count * kSize * std::min(kSide, taps - next));
      const int64_t tap = std::min(next, taps - kSide);
      hn::Vec<decltype(kTag)> vectors[kSide];
#pragma GCC unroll 16
      for (int64_t i = 0; i < kSide; ++i) vectors[i] = hn::LoadU(kTag, corner + offsets[tap + i]);
      transpose(kTag, vectors);
      store_positions(kTag, vectors, count, rows + tap * kSize, pitch);
    }
    finisher.finish(rows, walk.y(), walk.x(), count);
    walk.skip(count);
  }
}

// Copies the even elements of 32 bytes to `even`, and the odd ones to `odd`.
HWY_INLINE void split_columns(const uint8_t* from, hn::Vec<hn::Full128<uint8_t>> order,
                              uint8_t* even, uint8_t* odd) {
  constexpr hn::Full128<uint8_t> kTag;
  hn::Vec<decltype(kTag)> halves[]{hn::TableLookupBytes(hn::LoadU(kTag, from), order),
                                   hn::TableLookupBytes(hn::LoadU(kTag, from + kBlock), order)};
  transpose(kTag, halves);
  hn::StoreU(halves[0], kTag, even);
  hn::StoreU(halves[1], kTag, odd);
}

// Copies what `lines` lines read, from their first corner on.
HWY_NOINLINE void fill_band(const WindowPieces& pieces, const uint8_t* in, int64_t corner,
                            int64_t lines, uint8_t* plane) {
  const Im2ColGeometry& g = pieces.g;
  const int64_t stride = g.x.stride;
  const int64_t down = g.size * g.y.stride * g.in_stride.h;
  const int64_t pitch = pieces.band.pitch;
  const int64_t plane_bytes = pieces.band.plane_bytes;
  const int64_t last_source = g.in_span - round_up(pitch, kBlock) * stride;
  const auto order = hn::LoadU(hn::Full128<uint8_t>(), pieces.band.even_first.data());
  const auto copy = [&](const uint8_t* from, uint8_t* to) HWY_ATTR {
    if (stride == 1) return move<kBlock>(to, from);
    split_columns(from, order, to, to + plane_bytes);
  };
  for (const auto [offset, extra_rows] : pieces.band.planes) {
    int64_t source = corner + offset;
    uint8_t* const end = plane + (lines + extra_rows) * pitch;
    for (uint8_t* row = plane; row != end; row += pitch, source += down) {
      if (HWY_LIKELY(source >= 0 && source <= last_source)) {
        for (int64_t at = 0; at < pitch; at += kBlock) copy(in + source + at * stride, row + at);
        continue;
      }
      for (int64_t at = 0; at < pitch; at += kBlock) {
        std::array<uint8_t, 2 * kBlock> spare{};
        copy_clipped(spare.data(), in, source + at * stride, spare.size(), g.in_span);
        copy(spare.data(), row + at);
      }
    }
    plane += stride * plane_bytes;
  }
}

// kWidth is the vectors' size, or 0 to transpose along lines.
template <int64_t kSize, int64_t kWidth>
void transpose_lines(const WindowPieces& pieces, const uint8_t* in, uint8_t* out, int64_t begin,
                     int64_t end) {
  const Im2ColGeometry g = pieces.g;
  const Band& band = pieces.band;
  const bool banded = !band.planes.empty();
  const Finisher finisher(pieces);
  alignas(kLine) std::array<Stage, 2> stages;
  alignas(kLine) std::array<uint8_t, Band::kMostBytes + kLine> copy;
  const Walk::Corners in_input = Walk::in_input(g);
  Transfers transfers(pieces, in, out, Walk(g, in_input, begin, end).out(), stages);
  while (begin < end) {
    int64_t lines = end - begin;
    Walk::Corners corners = in_input;
    if (banded) {
      const Walk first(g, in_input, begin, end);
      lines = std::min({lines, band.lines, g.y.out - first.y()});
      fill_band(pieces, in, first.corner(), lines, copy.data());
      transfers.prefetch_for(first.corner_after(lines));
      corners = {-first.y() * band.pitch, 0, band.pitch, kSize};
    }
    Walk walk(g, corners, begin, begin + lines);
    if constexpr (kWidth == 0) {
      transpose_along_lines<kSize>(pieces, copy.data(), walk, finisher, transfers);
    } else {
      const Source source = banded ? Source{copy.data(), std::ssize(copy)} : Source{in, g.in_span};
      transpose_strips<kSize, kWidth>(pieces, source, banded ? 1 : g.x.stride, !banded, walk,
                                      finisher, transfers);
    }
    begin += lines;
  }
  transfers.finish();
}

WindowKernel pick_pieces(int64_t length) {
  constexpr std::array<WindowKernel, 7> kByWidth{copy_pieces<1>, copy_pieces<2>,  copy_pieces<4>,
                                                 copy_pieces<8>, copy_pieces<16>, copy_pieces<32>,
                                                 copy_pieces<64>};
  if (length > kLine) return copy_pieces<0>;
  return kByWidth[std::bit_width(static_cast<uint64_t>(length - 1))];
}

// The widest vector that a row's taps fill.
template <int64_t kSize, int64_t kWidth = HWY_MAX_BYTES>
WindowKernel pick_width(int64_t tap_bytes) {
  if constexpr (kWidth > kBlock) {
    if (tap_bytes < kWidth) return pick_width<kSize, kWidth / 2>(tap_bytes);
  }
  return transpose_lines<kSize, kWidth>;
}

WindowKernel pick_transposing(int64_t element_size, int64_t tap_bytes, bool along_lines) {
  switch (element_size) {
    case 1:
      return along_lines ? transpose_lines<1, 0> : pick_width<1>(tap_bytes);
    case 2:
      return along_lines ? transpose_lines<2, 0> : pick_width<2>(tap_bytes);
    case 4:
      return pick_width<4>(tap_bytes);
    default:
      return pick_width<8>(tap_bytes);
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

WindowKernel transposing_kernel(int64_t element_size, int64_t tap_bytes, bool along_lines) {
  return HWY_DYNAMIC_DISPATCH(pick_transposing)(element_size, tap_bytes, along_lines);
}

}  // namespace lwstune::internal
#endif
