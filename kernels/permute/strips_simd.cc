#include "kernels/permute/strips_simd.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/numbers.h"
#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/permute/strips_simd.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

struct Strip {
  int64_t in;
  int64_t out;
  int64_t columns;
};

// Block b of the vector is at from + b * step.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_apart(Tag tag, const uint8_t* from, int64_t step) {
  const std::array<int64_t, 4> offsets{0, step, 2 * step, 3 * step};
  return load_blocks(tag, from, offsets.data(), 1);
}

// kCell is the distance of two columns in the input.
template <int64_t kSize, int64_t kCell, int64_t kVector>
class StripWriter {
 public:
  static void write(const Strips& strips, const uint8_t* in, uint8_t* out, int64_t begin,
                    int64_t end) {
    const int64_t in_line = ceil_div(strips.columns.extent, kColumns);
    const int64_t count = strips.planes.extent * strips.lines.extent * in_line;
    const int64_t batches = ceil_div(count, Strips::kInBatch);
    const int64_t chunks = strips.chunks();
    const bool chunks_first = chunks <= batches;
    const int64_t turns = std::min(chunks, batches);
    std::array<Strip, Strips::kInBatch> batch;
    for (int64_t outer = begin / turns, inner = begin % turns; begin < end; ++begin) {
      const int64_t first = (chunks_first ? outer : inner) * Strips::kInBatch;
      const int64_t chunk = chunks_first ? inner : outer;
      const auto now = std::span(batch).first(std::min(Strips::kInBatch, count - first));
      locate(strips, first / in_line, first % in_line * kColumns, now);
      write_batch(strips, now, chunk * kChunkRows,
                  chunk + 1 == chunks ? strips.rows.extent : (chunk + 1) * kChunkRows, in, out);
      if (++inner < turns) continue;
      inner = 0;
      ++outer;
    }
  }

 private:
  using Tag = hn::CappedTag<uint8_t, kVector>;
  static constexpr int64_t kRows = kVector / kSize;
  static constexpr int64_t kColumns = kBlock / kCell;
  static constexpr int64_t kChunkRows = Strips::kChunkBytes / kSize;

  // `line` is counted over all planes.
  HWY_INLINE static void locate(const Strips& strips, int64_t line, int64_t column,
                                std::span<Strip> batch) {
    int64_t plane = line < strips.lines.extent ? 0 : line / strips.lines.extent;
    line -= plane * strips.lines.extent;
    for (Strip& strip : batch) {
      strip = {plane * strips.planes.in_stride + line * strips.lines.in_stride + column * kCell,
               plane * strips.planes.out_stride + line * strips.lines.out_stride +
                   column * strips.columns.out_stride,
               std::min(kColumns, strips.columns.extent - column)};
      column += kColumns;
      if (column < strips.columns.extent) continue;
      column = 0;
      if (++line < strips.lines.extent) continue;
      line = 0;
      ++plane;
    }
  }

  // The rows are the outer loop, so that a line of input is used up while it is near.
  HWY_INLINE static void write_batch(const Strips& strips, std::span<const Strip> batch,
                                     int64_t begin, int64_t end, const uint8_t* in, uint8_t* out) {
    const int64_t down = strips.rows.in_stride;
    const int64_t pitch = strips.columns.out_stride;
    const int64_t last_load = strips.in_span - kBlock - (kRows - 1) * down;
    const int64_t ahead = strips.rows.extent > kRows ? kVector : kAhead;
    for (int64_t next = begin; next < end; next += kRows) {
      const int64_t row = std::min(next, end - kRows);
      for (const Strip& strip : batch) {
        const int64_t from = strip.in + row * down;
        uint8_t* to = out + strip.out + row * kSize;
#pragma GCC unroll 16
        for (int64_t i = 0; i < kColumns; ++i) prefetch(to, ahead + i * pitch);
        if (HWY_LIKELY(from <= last_load)) {
          write_strip(in + from, down, to, pitch, strip.columns);
        } else {
          write_last_strip(strips, in, from, to, strip.columns);
        }
      }
    }
  }

  // From a copy, since its loads would pass the end of the input.
  HWY_NOINLINE static void write_last_strip(const Strips& strips, const uint8_t* in, int64_t from,
                                            uint8_t* to, int64_t columns) {
    std::array<uint8_t, kRows * kBlock> copy;
    for (int64_t at = 0; at < kRows * kBlock; at += kBlock, from += strips.rows.in_stride) {
      from + kBlock <= strips.in_span ? move<kBlock>(&copy[at], in + from)
                                      : copy_clipped(&copy[at], in, from, kBlock, strips.in_span);
    }
    write_strip(copy.data(), kBlock, to, strips.columns.out_stride, columns);
  }

  HWY_INLINE static void write_strip(const uint8_t* from, int64_t down, uint8_t* to, int64_t pitch,
                                     int64_t columns) {
    hn::Vec<Tag> vectors[kColumns];
#pragma GCC unroll 16
    for (int64_t i = 0; i < kColumns; ++i, from += kCell / kSize * down) {
      hide(from);
      vectors[i] = load_apart(Tag(), from, kBlock / kSize * down);
      if constexpr (kCell > kSize) {
        // The next row takes the place of the columns that are skipped.
        constexpr hn::Repartition<hwy::UnsignedFromSize<kCell>, Tag> kCells;
        const auto next =
            hn::BitCast(kCells, load_apart(Tag(), from + down, kBlock / kSize * down));
        const auto own = hn::Set(kCells, hwy::LimitsMax<hwy::UnsignedFromSize<kSize>>());
        vectors[i] = hn::BitCast(Tag(), hn::IfVecThenElse(own, hn::BitCast(kCells, vectors[i]),
                                                          hn::ShiftLeft<8 * kSize>(next)));
      }
    }
    transpose(Tag(), vectors);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kColumns; ++i, to += pitch) {
      hide(to);
      if (i < columns) hn::StoreU(vectors[i], Tag(), to);
    }
  }

  // Or the compiler would work out every address before the loop, and keep them on the stack.
  template <class Pointer>
  HWY_INLINE static void hide(Pointer& pointer) {
    asm("" : "+r"(pointer));
  }
};

// The widest vector that the rows fill.
template <int64_t kSize, int64_t kVector = std::min<int64_t>(kLine, HWY_MAX_BYTES)>
StripsKernel strips_of_size(const Strips& strips) {
  if constexpr (kVector > kBlock) {
    if (strips.rows.extent * kSize < kVector) return strips_of_size<kSize, kVector / 2>(strips);
  }
  if constexpr (kSize < 8) {
    if (strips.columns.in_stride > kSize) return StripWriter<kSize, 2 * kSize, kVector>::write;
  }
  return StripWriter<kSize, kSize, kVector>::write;
}

StripsKernel pick_strips(const Strips& strips) {
  return with_element_size(strips.rows.out_stride,
                           [&]<int64_t kSize>() { return strips_of_size<kSize>(strips); });
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(pick_strips);

StripsKernel strips_kernel(const Strips& strips) {
  return HWY_DYNAMIC_DISPATCH(pick_strips)(strips);
}

}  // namespace lwstune::internal
#endif
