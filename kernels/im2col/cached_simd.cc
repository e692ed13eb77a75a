#include "kernels/im2col/cached_simd.h"

#include <algorithm>
#include <ranges>

#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/im2col/cached_simd.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/cpu/spilling-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

// Calls body(y, top) for each line. `top` is where its windows' top row starts, even in the
// padding.
template <class Body>
HWY_INLINE void for_each_line(const Im2ColGeometry& g, int64_t begin, int64_t end, Body body) {
  int64_t image = begin < g.y.out ? 0 : begin / g.y.out;
  for (int64_t y = begin - image * g.y.out; begin < end; ++begin) {
    body(y, g.size * (image * g.in_stride.n + g.y.source(y, 0) * g.in_stride.h));
    if (++y < g.y.out) continue;
    y = 0;
    ++image;
  }
}

template <int64_t kWidth>
class SliceWriter {
 public:
  static void write(const WindowSlices& slices, const uint8_t* in, uint8_t* out, int64_t begin,
                    int64_t end) {
    SliceWriter writer(slices, in, out, end);
    uint8_t* to = out + begin * slices.g.x.out * writer.row_;
    for_each_line(slices.g, begin, end,
                  [&](int64_t y, int64_t top) HWY_ATTR { to = writer.write_line(to, y, top); });
  }

 private:
  SliceWriter(const WindowSlices& slices, const uint8_t* in, uint8_t* out, int64_t end)
      : slices_(slices), g_(slices.g), in_(in), out_end_(out + end * g_.x.out * row_) {}

  HWY_INLINE uint8_t* write_line(uint8_t* to, int64_t y, int64_t top) {
    const auto [first_tap, last_tap] = g_.y.inner_taps(y);
    int64_t furthest = 0;
    for (int64_t i = 0; i < count_; ++i) {
      const auto [offset, tap] = slices_.rows[i];
      const bool is_inside = tap >= first_tap && tap < last_tap;
      rows_[i] = is_inside ? in_ + top + offset : slices_.padding.data();
      if (is_inside) furthest = std::max(furthest, top + offset);
    }
    // The last positions may have no room to spill.
    int64_t spilling = g_.x.out;
    while (spilling > 0 &&
           (out_end_ - to < spilling * row_ + kSpill ||
            furthest + std::min(g_.x.in, g_.x.source(spilling - 1, g_.x.kernel)) * slices_.pixel +
                    kSpill >
                g_.in_span))
      --spilling;
    const int64_t left = std::min(inner_.first, spilling);
    const int64_t right = std::clamp(inner_.second, left, spilling);
    for (int64_t x = 0; x < left; ++x) to = write_edge<false>(to, x);
    to = count_ == 3 ? write_inner<3>(to, left, right) : write_inner<0>(to, left, right);
    for (int64_t x = right; x < spilling; ++x) to = write_edge<false>(to, x);
    for (int64_t x = spilling; x < g_.x.out; ++x) to = write_edge<true>(to, x);
    return to;
  }

  // kCount is 0 for any number of slices.
  template <int64_t kCount>
  HWY_INLINE uint8_t* write_inner(uint8_t* to, int64_t begin, int64_t end) const {
    const int64_t count = kCount == 0 ? count_ : kCount;
    const int64_t length = length_;
    const int64_t across = g_.x.stride * slices_.pixel;
    // Stores of bytes could change any member, but no local.
    std::array<const uint8_t*, kCount> held;
    std::copy_n(rows_.begin(), kCount, held.begin());
    const uint8_t* const* rows = kCount == 0 ? rows_.data() : held.data();
    for (int64_t at = g_.x.source(begin, 0) * slices_.pixel; begin < end; ++begin, at += across) {
      for (int64_t line = 0; kWidth > 0 && line < count * length; line += kLine)
        prefetch(to, kAhead + line);
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i, to += length)
        move_spilling<kWidth>(to, rows[i] + at, length);
    }
    return to;
  }

  template <bool kIsExact>
  HWY_INLINE uint8_t* write_edge(uint8_t* to, int64_t x) const {
    const auto [first, last] = g_.x.inner_taps(x);
    const int64_t before = first * slices_.pixel;
    const int64_t inside = (last - first) * slices_.pixel;
    const int64_t after = length_ - before - inside;
    const int64_t at = g_.x.source(x, first) * slices_.pixel;
    const uint8_t* padding = slices_.padding.data();
    const auto put = [&to](const uint8_t* from, int64_t bytes) HWY_ATTR {
      kIsExact ? void(std::memcpy(to, from, bytes)) : move_spilling<kWidth>(to, from, bytes);
      to += bytes;
    };
    for (int64_t i = 0, count = count_; i < count; ++i) {
      if (before > 0) put(padding, before);
      if (inside > 0) put(rows_[i] + at, inside);
      if (after > 0) put(padding, after);
    }
    return to;
  }

  const WindowSlices& slices_;
  const Im2ColGeometry& g_;
  const int64_t count_ = std::ssize(slices_.rows);
  const int64_t length_ = g_.x.kernel * slices_.pixel;
  const int64_t row_ = count_ * length_;
  const std::pair<int64_t, int64_t> inner_ = g_.x.inner_positions();
  const uint8_t* in_;
  const uint8_t* out_end_;
  std::array<const uint8_t*, WindowSlices::kMostSlices> rows_;
};

SliceKernel pick_slices(int64_t slice_bytes) {
  return with_move_for(slice_bytes,
                       []<int64_t kWidth>() -> SliceKernel { return SliceWriter<kWidth>::write; });
}

// The vector that starts kBytes into `low` and goes on into `high`.
template <int kBytes, class Tag>
HWY_INLINE hn::Vec<Tag> slide(Tag tag, hn::Vec<Tag> high, hn::Vec<Tag> low) {
  if constexpr (hn::MaxLanes(Tag()) == kBlock) {
    return hn::CombineShiftRightBytes<kBytes>(tag, high, low);
  } else if constexpr (hn::MaxLanes(Tag()) == 2 * kBlock) {
    return hn::CombineShiftRightBytes<kBytes>(tag, hn::ConcatLowerUpper(tag, high, low), low);
#if HWY_TARGET == HWY_AVX3
    // Highway 1.0 has no name for it.
  } else if constexpr (kBytes == 4) {
    return {_mm512_alignr_epi32(high.raw, low.raw, 1)};
  } else {
    return hn::CombineShiftRightBytes<kBytes>(tag, {_mm512_alignr_epi32(high.raw, low.raw, 4)},
                                              low);
#endif
  }
}

// Writes one group's part of each row of a line.
template <int64_t kSize, int64_t kWidth, int64_t kVector, bool kStream>
class ColumnWriter {
 public:
  // The row at `exact` gets no byte more than its own.
  HWY_NOINLINE static void write(const WindowColumns& columns, const WindowColumns::Group& group,
                                 const uint8_t* in, int64_t top, uint8_t* to, uint8_t* exact) {
    std::array<uint8_t, kWidth * kVector> spare;
    ColumnWriter writer(columns, group, to, exact, spare.data());
    const int64_t room = columns.g.in_span - kBlock - group.reach - top;
    const int64_t* const offsets = group.offsets.data();
    for (const auto [offset, taken, ends] : columns.blocks) {
      // At the end of the input, a block moves back.
      const int64_t back = std::max<int64_t>(0, offset - room) / kSize;
      const uint8_t* from = in + top + offset - back * kSize;
      if (kSize == 1 && taken << back < 1U << kSide / 2) {
        writer.template take_block<kSide / 2>(from, offsets, taken << back, ends << back);
      } else {
        writer.template take_block<kSide>(from, offsets, taken << back, ends << back);
      }
    }
    for (uint32_t ends = columns.ends_in_padding; ends != 0; ends /= 2)
      writer.take(writer.padding_, ends % 2 != 0);
    if (exact != nullptr) std::memcpy(exact, spare.data(), group.bytes);
  }

 private:
  using Tag = hn::CappedTag<uint8_t, kVector>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kSide = kBlock / kSize;
  static constexpr int64_t kRowsAhead = 4;

  HWY_INLINE ColumnWriter(const WindowColumns& columns, const WindowColumns::Group& group,
                          uint8_t* to, const uint8_t* exact, uint8_t* spare)
      : padding_(hn::Set(Tag(), columns.g.pad_byte)),
        keep_(hn::LoadU(Tag(), group.keep.data())),
        to_(to),
        exact_(exact),
        spare_(spare),
        bytes_(group.bytes),
        pitch_(columns.g.taps() * kSize),
        turn_(to + std::max<int64_t>(0, columns.g.x.out - kRowsAhead) * pitch_),
        round_(group.first > 0 ? to - turn_ - kWidth * kVector : 0) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kWidth; ++i) {
      windows_[i] = padding_;
      newest_[i] = hn::LoadU(Tag(), &columns.newest[i * kVector]);
    }
  }

  // The compiler drops the shuffles for the columns from kColumns on.
  template <int64_t kColumns>
  HWY_INLINE void take_block(const uint8_t* from, const int64_t* offsets, uint32_t taken,
                             uint32_t ends) {
    Vector vectors[kSide];
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) vectors[i] = load_blocks(Tag(), from, offsets + i, kSide);
    transpose(Tag(), vectors);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kColumns; ++i) {
      if (HWY_LIKELY(taken >> i & 1))
        take(hn::IfVecThenElse(keep_, vectors[i], padding_), ends >> i & 1);
    }
  }

  HWY_INLINE void take(Vector column, bool ends_a_window) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kWidth; ++i) {
      const Vector moved = slide<kSize>(Tag(), windows_[std::min(i + 1, kWidth - 1)], windows_[i]);
      windows_[i] = hn::IfVecThenElse(newest_[i], column, moved);
    }
    if (HWY_UNLIKELY(!ends_a_window)) return;
    uint8_t* to = to_ == exact_ ? spare_ : to_;
    // From the last rows it goes round to the next group, as the next line may be another thread's.
    const int64_t ahead = to_ < turn_ ? kRowsAhead * pitch_ : round_;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kWidth; ++i) {
      if (HWY_UNLIKELY(i > 0 && i * kVector >= bytes_)) break;
      if (!kStream && i * kVector % kLine == 0) prefetch(to_, ahead + i * kVector);
      kStream ? hn::Stream(windows_[i], Tag(), to + i * kVector)
              : hn::StoreU(windows_[i], Tag(), to + i * kVector);
    }
    to_ += pitch_;
  }

  Vector windows_[kWidth];
  Vector newest_[kWidth];
  Vector padding_;
  Vector keep_;
  uint8_t* to_;
  const uint8_t* exact_;
  uint8_t* spare_;
  int64_t bytes_;
  int64_t pitch_;
  const uint8_t* turn_;
  int64_t round_;
};

template <int64_t kSize, int64_t kWidth, int64_t kVector, bool kStream>
void write_columns(const WindowColumns& columns, const uint8_t* in, uint8_t* out, int64_t begin,
                   int64_t end) {
  const Im2ColGeometry& g = columns.g;
  const int64_t row_bytes = g.taps() * kSize;
  uint8_t* const last_row = out + (end * g.x.out - 1) * row_bytes;
  uint8_t* line = out + begin * g.x.out * row_bytes;
  for_each_line(g, begin, end, [&](int64_t y, int64_t top) HWY_ATTR {
    const bool is_last = ++begin == end;
    // From the last group, since what it spills lands where the next row's first goes.
    for (const auto& group : columns.kinds[columns.kind_of_line[y]] | std::views::reverse) {
      uint8_t* exact = is_last && group.bytes % kVector != 0 ? last_row + group.first : nullptr;
      ColumnWriter<kSize, kWidth, kVector, kStream>::write(columns, group, in, top,
                                                           line + group.first, exact);
    }
    line += g.x.out * row_bytes;
  });
  if (kStream) hwy::FlushStream();
}

constexpr int64_t kWidestVector = std::min<int64_t>(kLine, HWY_MAX_BYTES);
int64_t widest_vector() { return kWidestVector; }

template <int64_t kSize, int64_t kWidth, int64_t kVector = kWidestVector>
ColumnKernel columns_of(int64_t vector, bool stream) {
  if constexpr (kVector > kBlock) {
    if (vector < kVector) return columns_of<kSize, kWidth, kVector / 2>(vector, stream);
  }
  return stream ? write_columns<kSize, kWidth, kVector, kVector == kLine>
                : write_columns<kSize, kWidth, kVector, false>;
}

ColumnKernel pick_columns(const WindowColumns& columns, bool stream) {
  constexpr std::array kBySizeAndWidth{columns_of<1, 3>, columns_of<1, 5>, columns_of<2, 3>,
                                       columns_of<2, 5>, columns_of<4, 3>, columns_of<4, 5>};
  return kBySizeAndWidth[columns.g.size / 2 * 2 + columns.g.x.kernel / 5](columns.vector, stream);
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(pick_slices);
HWY_EXPORT(widest_vector);
HWY_EXPORT(pick_columns);

SliceKernel slice_kernel(int64_t slice_bytes) {
  return HWY_DYNAMIC_DISPATCH(pick_slices)(slice_bytes);
}

int64_t widest_column_vector() { return HWY_DYNAMIC_DISPATCH(widest_vector)(); }

ColumnKernel column_kernel(const WindowColumns& columns, bool stream) {
  return HWY_DYNAMIC_DISPATCH(pick_columns)(columns, stream);
}

}  // namespace lwstune::internal
#endif
