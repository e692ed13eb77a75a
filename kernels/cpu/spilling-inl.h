// Moves for an output that is written in order. Each may read and write up to kSpill bytes more
// than it is asked for, and what it spills is overwritten by the next. That spares every branch on
// a length.
#if defined(LWSTUNE_KERNELS_CPU_SPILLING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LWSTUNE_KERNELS_CPU_SPILLING_INL_H_
#undef LWSTUNE_KERNELS_CPU_SPILLING_INL_H_
#else
#define LWSTUNE_KERNELS_CPU_SPILLING_INL_H_
#endif

#include "kernels/cpu/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {

constexpr int64_t kSpill = kLine;

// kWidth is at least `count`, or else 0.
template <int64_t kWidth>
HWY_INLINE void move_spilling(uint8_t* to, const uint8_t* from, int64_t count) {
  if constexpr (kWidth > 0) {
    move<kWidth>(to, from);
  } else {
    // A store that lies in two lines costs twice, so only the first may.
    prefetch(to, kAhead);
    move<kLine>(to, from);
    for (int64_t at = kLine - offset_in_line(to); at < count; at += kLine) {
      prefetch(to, at + kAhead);
      move<kLine>(to + at, from + at);
    }
  }
}

// Calls choose<kWidth>() with what suits moves of `count` bytes.
template <class Choose>
auto with_move_for(int64_t count, Choose choose) {
  if (count <= 16) return choose.template operator()<16>();
  if (count <= 32) return choose.template operator()<32>();
  if (count <= kLine) return choose.template operator()<kLine>();
  return choose.template operator()<0>();
}

}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
