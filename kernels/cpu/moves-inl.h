// Byte moves for Highway kernels. Like them, this is compiled once for each instruction set.
// Vectors go in plain arrays: std::array is compiled for another target, and cannot construct them.
#if defined(LWSTUNE_KERNELS_CPU_MOVES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LWSTUNE_KERNELS_CPU_MOVES_INL_H_
#undef LWSTUNE_KERNELS_CPU_MOVES_INL_H_
#else
#define LWSTUNE_KERNELS_CPU_MOVES_INL_H_
#endif

#include <hwy/highway.h>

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
HWY_INLINE void prefetch(const uint8_t* base, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset));
}

template <int64_t kBytes>
HWY_INLINE void move(uint8_t* to, const uint8_t* from) {
  if constexpr (kBytes < kBlock) {
    std::memcpy(to, from, kBytes);
  } else {
    constexpr hn::CappedTag<uint8_t, kBytes> kTag;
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

}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
