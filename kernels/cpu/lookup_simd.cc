#include "kernels/cpu/lookup_simd.h"

#include <algorithm>

#define LWSTUNE_WITH_BYTE_PERMUTES
#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/lookup_simd.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

using Bytes = hn::CappedTag<uint8_t, kLine>;
using Vector = hn::Vec<Bytes>;
constexpr int64_t kVector = hn::MaxLanes(Bytes());

// Each puts what its indices pick from `source` into `so_far`. This one needs that to be 0 there.
struct WithinBlocks {
  static constexpr Picker kPicker{kVector, kBlock, 1};
  HWY_INLINE static Vector pick(Vector so_far, Vector source, Vector indices) {
    return hn::Or(so_far, hn::TableLookupBytesOr0(source, indices));
  }
};

// For blocks whose sources do not lie a block apart, as in a reversal.
struct WithinOwnBlocks : WithinBlocks {
  static constexpr Picker kPicker{kVector, kBlock, 1, kVector / kBlock, 1.5};
};

#if HWY_TARGET == HWY_AVX3_DL
struct AcrossBlocks {
  static constexpr Picker kPicker{kVector, kVector, 1};
  // Highway 1.0 has no name for it.
  HWY_INLINE static Vector pick(Vector so_far, Vector source, Vector indices) {
    return {_mm512_mask_permutexvar_epi8(so_far.raw, _knot_mask64(_mm512_movepi8_mask(indices.raw)),
                                         indices.raw, source.raw)};
  }
};
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
struct AcrossBlocks {
  // AVX2 has no masks, and its shuffles across blocks are slow on AMD's cores.
  static constexpr Picker kPicker{kVector, kVector, 4, 1, HWY_TARGET == HWY_AVX2 ? 1.75 : 1};
  HWY_INLINE static Vector pick(Vector so_far, Vector source, Vector indices) {
    constexpr hn::Repartition<int32_t, Bytes> kWords;
    const auto words = hn::BitCast(kWords, indices);
    const auto lanes = hn::IndicesFromVec(kWords, hn::And(words, hn::Set(kWords, kVector / 4 - 1)));
    const auto picked = hn::TableLookupLanes(hn::BitCast(kWords, source), lanes);
    return hn::BitCast(Bytes(), hn::IfThenElse(hn::Lt(words, hn::Zero(kWords)),
                                               hn::BitCast(kWords, so_far), picked));
  }
};
#else
struct AcrossBlocks {
  static constexpr Picker kPicker{kVector, kVector, 1};
  HWY_INLINE static Vector pick(Vector so_far, Vector source, Vector indices) {
    constexpr hn::RebindToSigned<Bytes> kSigned;
    const auto is_kept = hn::Lt(hn::BitCast(kSigned, indices), hn::Zero(kSigned));
    return hn::IfThenElse(hn::RebindMask(Bytes(), is_kept), so_far,
                          hn::TableLookupBytesOr0(source, indices));
  }
};
#endif

// For sources that lie far apart.
struct FromBlocks : AcrossBlocks {
  static constexpr Picker kPicker{kVector, kVector, AcrossBlocks::kPicker.grain, kVector / kBlock,
                                  AcrossBlocks::kPicker.cost + 0.5};
};

// kSteps steps in a row share the loads of the table. It begins with the vector that holds the byte
// `skipped` of each.
template <class Pick, int64_t kSteps, bool kPrefetch = false>
HWY_INLINE void look_up(const LookupTable& table, const uint8_t* in, uint8_t* out,
                        int64_t skipped = 0) {
  constexpr int64_t kParts = Pick::kPicker.parts;
  const int64_t step = table.bytes;
  const int64_t ahead = std::max(kAhead, kSteps * step);
  const int32_t* first_load = &table.first_loads[skipped / kVector];
  const int64_t* const offsets = table.offsets.data();
  const auto* const indices = reinterpret_cast<const uint8_t*>(table.indices.data());
  int64_t load = *first_load;
  for (int64_t at = skipped & -kVector; at < step; at += kVector) {
    Vector sums[kSteps];
#pragma GCC unroll 4
    for (auto& sum : sums) sum = hn::Zero(Bytes());
    const int64_t end = *++first_load;
    do {
      const Vector picked = hn::Load(Bytes(), indices + load * kVector);
#pragma GCC unroll 4
      for (int64_t i = 0; i < kSteps; ++i) {
        const Vector source = kParts == 1
                                  ? hn::LoadU(Bytes(), in + i * step + offsets[load])
                                  : load_blocks(Bytes(), in + i * step, offsets + load * kParts, 1);
        sums[i] = Pick::pick(sums[i], source, picked);
      }
    } while (++load < end);
    uint8_t* to = out + std::min(at, step - kVector);
#pragma GCC unroll 4
    for (int64_t i = 0; i < kSteps; ++i) {
      if (kPrefetch && i * kVector % kLine == 0) {
        prefetch(in, ahead + kSteps * at + i * kVector);
        prefetch(out, ahead + kSteps * at + i * kVector);
      }
      hn::StoreU(sums[i], Bytes(), to + i * step);
    }
  }
}

// From a copy, since the margins of a step at either end may lie outside the input.
template <class Pick>
HWY_NOINLINE void look_up_edge(const LookupTable& table, const uint8_t* in, uint8_t* out,
                               int64_t skipped) {
  std::array<uint8_t, PeriodicLookup::kLongestStep + 2 * kVector> copy;
  std::memcpy(&copy[kVector], in, table.bytes);
  look_up<Pick, 1>(table, &copy[kVector], out, skipped);
}

// Returns the bytes that are done.
template <size_t kPieces = PeriodicLookup::kMostPieces>
HWY_INLINE int64_t pick_pieces(const PeriodicLookup& lookup, const uint8_t* in, uint8_t* out,
                               int64_t bytes) {
  if constexpr (kPieces > 1) {
    if (lookup.pieces.size() < kPieces) return pick_pieces<kPieces - 1>(lookup, in, out, bytes);
  }
  Vector indices[kPieces];
  std::array<int64_t, kPieces> from;
  std::array<int64_t, kPieces> to;
#pragma GCC unroll 8
  for (size_t i = 0; i < kPieces; ++i) {
    indices[i] = hn::Load(Bytes(), lookup.pieces[i].indices.bytes.data());
    from[i] = lookup.pieces[i].from;
    to[i] = lookup.pieces[i].to;
  }
  const int64_t stride = lookup.bytes_in_pieces;
  const int64_t last = bytes - std::max(stride, to.back() + kVector);
  int64_t at = 0;
  for (; at <= last; at += stride) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kPieces; ++i) {
      const Vector source = hn::LoadU(Bytes(), in + at + from[i]);
      hn::StoreU(AcrossBlocks::pick(source, source, indices[i]), Bytes(), out + at + to[i]);
    }
  }
  return at;
}

template <class Pick, bool kPrefetch>
void look_up_periods(const PeriodicLookup& lookup, const uint8_t* in, uint8_t* out, int64_t bytes) {
  const LookupTable& table = lookup.table;
  const int64_t step = table.bytes;
  const int64_t margin = lookup.has_margins ? kVector : 0;
  int64_t at = 0;
  if (!kPrefetch && !lookup.pieces.empty()) at = pick_pieces(lookup, in, out, bytes);
  while (at < bytes) {
    if (at >= margin && at + 4 * step + margin <= bytes) {
      look_up<Pick, 4, kPrefetch>(table, in + at, out + at);
      at += 4 * step;
      continue;
    }
    // The last step moves back to overlap the one before it.
    const int64_t start = std::min(at, bytes - step);
    if (start >= margin && start + step + margin <= bytes) {
      look_up<Pick, 1>(table, in + start, out + start, at - start);
    } else {
      look_up_edge<Pick>(table, in + start, out + start, at - start);
    }
    at += step;
  }
}

template <size_t kLoads>
HWY_INLINE void repeat_pick(const LineLookup::Stretch& stretch, Vector unpicked, const uint8_t* in,
                            int64_t step, uint8_t* to, int64_t count) {
  const auto* const table = reinterpret_cast<const uint8_t*>(stretch.indices.data());
  const Vector indices[]{hn::Load(Bytes(), table), hn::Load(Bytes(), table + kVector)};
  const std::array<int64_t, 2> offsets = stretch.offsets;
  const int64_t bytes = stretch.bytes;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) {
    Vector sum = unpicked;
#pragma GCC unroll 2
    for (size_t load = 0; load < kLoads; ++load)
      sum =
          AcrossBlocks::pick(sum, hn::LoadU(Bytes(), in + offsets[load] + i * step), indices[load]);
    prefetch(to, i * bytes + kAhead);
    hn::StoreU(sum, Bytes(), to + i * bytes);
  }
}

void look_up_lines(const LineLookup& lookup, const uint8_t* in, uint8_t* out, int64_t begin,
                   int64_t end) {
  const Vector unpicked = hn::Set(Bytes(), lookup.unpicked);
  const int64_t step = lookup.step;
  const int64_t lines = std::ssize(lookup.lines);
  const uint8_t* const out_end = out + end * lookup.line_bytes;
  uint8_t* to = out + begin * lookup.line_bytes;
  int64_t image = begin < lines ? 0 : begin / lines;
  for (int64_t line = begin - image * lines; begin < end; ++begin) {
    const uint8_t* from = in + image * lookup.image_stride;
    for (const LineLookup::Stretch& stretch : lookup.lines[line]) {
      const int64_t bytes = stretch.bytes;
      const auto repeat = [&](int64_t first, int64_t count, uint8_t* place) HWY_ATTR {
        stretch.offsets[0] == stretch.offsets[1]
            ? repeat_pick<1>(stretch, unpicked, from + first * step, step, place, count)
            : repeat_pick<2>(stretch, unpicked, from + first * step, step, place, count);
      };
      // The last picks may have no room to spill.
      int64_t done = stretch.count;
      while (done > 0 && (done - 1) * bytes + kVector > out_end - to) --done;
      repeat(0, done, to);
      for (to += done * bytes; HWY_UNLIKELY(done < stretch.count); ++done, to += bytes) {
        std::array<uint8_t, kVector> spare;
        repeat(done, 1, spare.data());
        std::memcpy(to, spare.data(), bytes);
      }
    }
    if (++line < lines) continue;
    line = 0;
    ++image;
  }
}

// kSteps steps in a row share the loads of the table.
template <int64_t kLoads, int64_t kSteps>
HWY_INLINE void pick_steps(const StepTable& table, Vector unpicked, const uint8_t* in,
                           int64_t in_step, uint8_t* out, int64_t out_step) {
  Vector sources[kSteps][kLoads];
#pragma GCC unroll 8
  for (int64_t load = 0; load < kLoads; ++load) {
    const int64_t* const offsets = &table.offsets[load * FromBlocks::kPicker.parts];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSteps; ++i)
      sources[i][load] = load_blocks(Bytes(), in + i * in_step, offsets, 1);
  }
  const CacheLine* indices = table.indices.data();
  for (int64_t at = 0; at < out_step; at += kVector, indices += kLoads) {
    Vector picked[kLoads];
#pragma GCC unroll 8
    for (int64_t load = 0; load < kLoads; ++load)
      picked[load] = hn::Load(Bytes(), indices[load].bytes.data());
    uint8_t* to = out + std::min(at, out_step - kVector);
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSteps; ++i) {
      Vector sum = unpicked;
#pragma GCC unroll 8
      for (int64_t load = 0; load < kLoads; ++load)
        sum = FromBlocks::pick(sum, sources[i][load], picked[load]);
      if (i * kVector % kLine == 0) prefetch(out, 2 * kAhead + kSteps * at + i * kVector);
      hn::StoreU(sum, Bytes(), to + i * out_step);
    }
  }
}

template <int64_t kLoads>
void look_up_sliding(const SlidingLookup& lookup, const uint8_t* in, uint8_t* out, int64_t begin,
                     int64_t end) {
  // As many as leave registers for the indices. SSSE3 and AVX2 have 16, the others 32.
  constexpr bool kHasFewRegisters = HWY_ARCH_X86 && kVector < kLine;
  constexpr int64_t kSteps = std::min<int64_t>(4, (kHasFewRegisters ? 8 : 18) / kLoads);
  const Vector unpicked = hn::Set(Bytes(), lookup.unpicked);
  const int64_t in_step = lookup.in_step;
  const int64_t out_step = lookup.out_step;
  const int64_t lines = std::ssize(lookup.lines);
  for (; begin < end; ++begin) {
    const auto [kind, shift] = lookup.lines[begin % lines];
    for (const SlidingLookup::Stretch& stretch : lookup.kinds[kind]) {
      const uint8_t* from = in + begin / lines * lookup.image_stride + shift;
      uint8_t* to = out + begin * lookup.line_bytes + stretch.to;
      const int64_t steps = stretch.steps;
      int64_t i = 0;
      for (; i + kSteps <= steps; i += kSteps) {
        pick_steps<kLoads, kSteps>(stretch.table, unpicked, from + i * in_step, in_step,
                                   to + i * out_step, out_step);
      }
      for (; i < steps; ++i) {
        pick_steps<kLoads, 1>(stretch.table, unpicked, from + i * in_step, in_step,
                              to + i * out_step, out_step);
      }
    }
  }
}

std::vector<Picker> own_pickers() {
  if (kVector == kBlock) return {AcrossBlocks::kPicker};
  return {WithinOwnBlocks::kPicker, WithinBlocks::kPicker, FromBlocks::kPicker,
          AcrossBlocks::kPicker};
}

template <class Pick>
PeriodicKernel periodic_with(bool prefetch) {
  return prefetch ? look_up_periods<Pick, true> : look_up_periods<Pick, false>;
}

PeriodicKernel pick_periodic(const Picker& picker, bool prefetch) {
  if constexpr (kVector > kBlock) {
    if (picker.has_own_parts()) return periodic_with<WithinOwnBlocks>(prefetch);
    if (picker.parts > 1) return periodic_with<FromBlocks>(prefetch);
    if (picker.reach > kBlock) return periodic_with<AcrossBlocks>(prefetch);
  }
  return periodic_with<WithinBlocks>(prefetch);
}

LineKernel pick_lines() { return look_up_lines; }

Picker picker_from_blocks() { return FromBlocks::kPicker; }

SlidingKernel pick_sliding(int64_t loads) {
  constexpr std::array<SlidingKernel, StepTable::kMostLoads> kByLoads{
      look_up_sliding<1>, look_up_sliding<2>, look_up_sliding<3>,
      look_up_sliding<4>, look_up_sliding<5>, look_up_sliding<6>};
  return kByLoads[loads - 1];
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(own_pickers);
HWY_EXPORT(pick_periodic);
HWY_EXPORT(pick_lines);
HWY_EXPORT(picker_from_blocks);
HWY_EXPORT(pick_sliding);

std::vector<Picker> pickers() { return HWY_DYNAMIC_DISPATCH(own_pickers)(); }

PeriodicKernel periodic_kernel(const Picker& picker, bool prefetch) {
  return HWY_DYNAMIC_DISPATCH(pick_periodic)(picker, prefetch);
}

LineKernel line_kernel() { return HWY_DYNAMIC_DISPATCH(pick_lines)(); }

Picker sliding_picker() { return HWY_DYNAMIC_DISPATCH(picker_from_blocks)(); }

SlidingKernel sliding_kernel(int64_t loads) { return HWY_DYNAMIC_DISPATCH(pick_sliding)(loads); }

}  // namespace lwstune::internal
#endif
