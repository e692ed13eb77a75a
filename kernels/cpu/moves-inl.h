// Byte moves for Highway kernels. Like them, this is compiled once for each instruction set.
// Vectors go in plain arrays: std::array is compiled for another target, and cannot construct them.
#if defined(LWSTUNE_KERNELS_CPU_MOVES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LWSTUNE_KERNELS_CPU_MOVES_INL_H_
#undef LWSTUNE_KERNELS_CPU_MOVES_INL_H_
#else
#define LWSTUNE_KERNELS_CPU_MOVES_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kLine = 64;
constexpr int64_t kBlock = 16;  // byte shuffles work within blocks of this size
// Far enough to cover the memory's latency. One core is limited by the misses that it has in
// flight, and hardware prefetchers stop at every page.
constexpr int64_t kAhead = 2048;

// The address may lie outside any buffer, so it is formed as an integer.
template <int kLevel = 1>
HWY_INLINE void prefetch(const uint8_t* base, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* address = reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset);
  __builtin_prefetch(address, 0, 4 - kLevel);
}

HWY_INLINE int64_t offset_in_line(const uint8_t* address) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) % kLine);
}

template <int64_t kBytes>
HWY_INLINE void move(uint8_t* to, const uint8_t* from) {
  if constexpr (kBytes < kBlock) {
    std::memcpy(to, from, kBytes);
  } else {
    constexpr hn::CappedTag<uint8_t, kBytes> kTag;
#pragma GCC unroll 4
    for (size_t at = 0; at < kBytes; at += hn::MaxLanes(kTag)) {
      hn::StoreU(hn::LoadU(kTag, from + at), kTag, to + at);
    }
  }
}

// For kBytes <= count <= 2 * kBytes: two moves that may overlap.
template <int64_t kBytes>
HWY_INLINE void move_short(uint8_t* to, const uint8_t* from, int64_t count) {
  move<kBytes>(to, from);
  if constexpr (kBytes > 1) move<kBytes>(to + count - kBytes, from + count - kBytes);
}

// Puts the runs at base + *offset, up to `end`, `step` apart, and returns the place after them. A
// run is rounded up to kWidth, or to whole lines if that is 0. The excess lands where the next one
// goes.
template <int64_t kWidth>
HWY_INLINE uint8_t* gather_runs(uint8_t* to, const uint8_t* base, const int64_t* offset,
                                const int64_t* end, int64_t step, int64_t run) {
  if constexpr (kWidth == 0) {
    for (; offset != end; ++offset, to += step) {
      const uint8_t* from = base + *offset;
      for (int64_t at = 0; at < run; at += kLine) move<kLine>(to + at, from + at);
    }
  } else {
    for (; end - offset >= 8; offset += 8, to += 8 * step) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < 8; ++i) move<kWidth>(to + i * step, base + offset[i]);
    }
    for (; offset != end; ++offset, to += step) move<kWidth>(to, base + *offset);
  }
  return to;
}

// Writes a whole line past the caches. Call hwy::FlushStream() after the last.
HWY_INLINE void stream_line(uint8_t* to, const uint8_t* from) {
  constexpr hn::CappedTag<uint8_t, kLine> kTag;
#pragma GCC unroll 4
  for (size_t at = 0; at < kLine; at += hn::MaxLanes(kTag)) {
    hn::Stream(hn::LoadU(kTag, from + at), kTag, to + at);
  }
}

// Copies the part of [from, from + count) that lies in the input's `span` bytes.
inline void copy_clipped(uint8_t* to, const uint8_t* in, int64_t from, int64_t count,
                         int64_t span) {
  const int64_t first = std::max<int64_t>(from, 0);
  const int64_t last = std::min(from + count, span);
  if (first < last) std::memcpy(to + (first - from), in + first, last - first);
}

// Calls choose<kSize>() for elements of 1, 2, 4 or 8 bytes.
template <class Choose>
auto with_element_size(int64_t size, Choose choose) {
  if (size == 1) return choose.template operator()<1>();
  if (size == 2) return choose.template operator()<2>();
  if (size == 4) return choose.template operator()<4>();
  return choose.template operator()<8>();
}

// Fills block b of the vector from base + offsets[b * step].
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const uint8_t* base, const int64_t* offsets,
                                    size_t step) {
  if constexpr (hn::MaxLanes(Tag()) == kBlock) {
    return hn::LoadU(tag, base + *offsets);
  } else {
    constexpr hn::Half<Tag> kHalf;
    const int64_t* upper = offsets + hn::MaxLanes(kHalf) / kBlock * step;
    return hn::Combine(tag, load_blocks(kHalf, base, upper, step),
                       load_blocks(kHalf, base, offsets, step));
  }
}

// Writes block b of the vector to base + offsets[b].
template <class Tag>
HWY_INLINE void store_blocks(Tag tag, hn::Vec<Tag> vector, uint8_t* base, const int64_t* offsets) {
  if constexpr (hn::MaxLanes(Tag()) == kBlock) {
    hn::StoreU(vector, tag, base + *offsets);
  } else {
    constexpr hn::Half<Tag> kHalf;
    store_blocks(kHalf, hn::LowerHalf(kHalf, vector), base, offsets);
    store_blocks(kHalf, hn::UpperHalf(kHalf, vector), base, offsets + hn::MaxLanes(kHalf) / kBlock);
  }
}

template <size_t kLane, class Tag>
HWY_INLINE auto block_of(Tag /*tag*/, hn::Vec<Tag> vector) {
  constexpr size_t kHalfLanes = hn::MaxLanes(Tag()) / kBlock / 2;
  constexpr hn::Half<Tag> kHalf;
  if constexpr (kHalfLanes == 0) {
    return vector;
  } else if constexpr (kLane < kHalfLanes) {
    return block_of<kLane>(kHalf, hn::LowerHalf(kHalf, vector));
  } else {
    return block_of<kLane - kHalfLanes>(kHalf, hn::UpperHalf(kHalf, vector));
  }
}

// Transposes the square of kSide by kSide cells in each block of `rows`.
template <class Tag, size_t kSide>
HWY_INLINE void transpose(Tag tag, hn::Vec<Tag> (&rows)[kSide]) {
  constexpr hn::Repartition<hwy::UnsignedFromSize<kBlock / kSide>, Tag> kCells;
#pragma GCC unroll 4
  for (size_t round = 1; round < kSide; round *= 2) {
    hn::Vec<Tag> next[kSide];
#pragma GCC unroll 8
    for (size_t i = 0; i < kSide / 2; ++i) {
      const auto a = hn::BitCast(kCells, rows[i]);
      const auto b = hn::BitCast(kCells, rows[i + kSide / 2]);
      next[2 * i] = hn::BitCast(tag, hn::InterleaveLower(kCells, a, b));
      next[2 * i + 1] = hn::BitCast(tag, hn::InterleaveUpper(kCells, a, b));
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) rows[i] = next[i];
  }
}

}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
