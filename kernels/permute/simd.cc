#include "kernels/permute/simd.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/permute/simd.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/cpu/spilling-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

// Walks the runs of a permutation in the output's order.
class Cursor {
 public:
  Cursor(const Permutation& p, int64_t run) : in_(p.origin), rank_(p.axes.size()) {
    for (size_t i = 0; i < rank_; ++i) {
      axes_[i] = p.axes[rank_ - 1 - i];
      const int64_t index = run % axes_[i].extent;
      run /= axes_[i].extent;
      left_[i] = axes_[i].extent - index;
      in_ += index * axes_[i].in_stride;
      out_ += index * axes_[i].out_stride;
    }
  }

  int64_t in() const { return in_; }
  int64_t out() const { return out_; }

  // Goes round to the first run after the last.
  HWY_INLINE void next() {
    for (size_t i = 0; i < rank_; ++i) {
      const Axis& axis = axes_[i];
      if (--left_[i] > 0) {
        in_ += axis.in_stride;
        out_ += axis.out_stride;
        return;
      }
      left_[i] = axis.extent;
      in_ -= (axis.extent - 1) * axis.in_stride;
      out_ -= (axis.extent - 1) * axis.out_stride;
    }
  }

 private:
  int64_t in_;
  int64_t out_ = 0;
  size_t rank_;
  std::array<Axis, Permutation::kMaxAxes> axes_{};  // innermost first
  std::array<int64_t, Permutation::kMaxAxes> left_{};
};

// Copies at least a line, and prefetches as many bytes from `later`.
template <bool kStream>
HWY_INLINE void move_long(uint8_t* to, const uint8_t* from, int64_t count, const uint8_t* later) {
  move<kLine>(to, from);
  prefetch(later, 0);
  if (!kStream) prefetch(to, kAhead);
  int64_t at = kLine - offset_in_line(to);
  for (; at + kLine <= count; at += kLine) {
    prefetch(later, at);
    if constexpr (kStream) {
      stream_line(to + at, from + at);
    } else {
      prefetch(to, at + kAhead);
      move<kLine>(to + at, from + at);
    }
  }
  if (at < count) {
    prefetch(later, count - 1);
    move<kLine>(to + count - kLine, from + count - kLine);
  }
}

// Any part of a run. `later` is what will be read after it.
template <bool kStream>
void move_part(uint8_t* to, const uint8_t* from, int64_t count, const uint8_t* later) {
  if (count >= kAhead + 2 * kLine) {
    const int64_t lead = count - kAhead;
    move_long<kStream>(to, from, lead, from + kAhead);
    move_long<kStream>(to + lead, from + lead, kAhead, later);
  } else if (count >= kLine) {
    move_long<kStream>(to, from, count, later);
  } else {
    std::memcpy(to, from, count);
  }
}

// kWidth is the largest power of two in a run, up to a line.
template <int64_t kWidth, bool kStream>
void copy_runs(const Permutation& p, const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
  const int64_t run = p.run;
  Cursor now(p, begin / run);
  Cursor later(p, begin / run + (kAhead + run - 1) / run);
  int64_t left = end - begin;
  if (const int64_t skip = begin % run; skip != 0) {
    const int64_t count = std::min(left, run - skip);
    move_part<kStream>(out + now.out() + skip, in + now.in() + skip, count, in + later.in());
    left -= count;
    now.next();
    later.next();
  }
  for (; left >= run; left -= run, now.next()) {
    uint8_t* to = out + now.out();
    const uint8_t* from = in + now.in();
    if constexpr (kWidth == kLine) {
      if (run > kAhead) {
        move_part<kStream>(to, from, run, in + later.in());
      } else {
        move_long<kStream>(to, from, run, in + later.in());
      }
    } else {
      move_short<kWidth>(to, from, run);
    }
    if constexpr (kWidth >= kBlock) {
      if (kWidth < kLine) prefetch(in, later.in());
      if (kWidth < kLine) prefetch(to, kAhead);
      later.next();
    }
  }
  if (left > 0) move_part<kStream>(out + now.out(), in + now.in(), left, in + now.in());
  if (kStream) hwy::FlushStream();
}

template <int64_t kWidth>
void copy_listed(const RunList& list, const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
  const int64_t run = list.run;
  const int64_t count = std::ssize(list.sources);
  const int64_t* const sources = list.sources.data();
  uint8_t* to = out + begin * run;
  // Past these, what is spilled would lie outside the window or the input.
  const int64_t last_place = end * run - run - kSpill;
  const int64_t last_source = list.in_span - run - kSpill;
  int64_t first = begin < count ? begin : begin % count;
  for (int64_t base = (begin - first) * run, left = end - begin; left > 0; base += list.step) {
    const int64_t last = std::min(count, first + left);
    if (base + last * run - run <= last_place && base + list.step - run <= last_source) {
#pragma GCC unroll 4
      for (int64_t i = first; i < last; ++i, to += run) {
        if (kWidth == kLine) prefetch(to, kAhead);
        move_spilling<kWidth>(to, in + base + sources[i], run);
      }
    } else {
      for (int64_t i = first; i < last; ++i, to += run) {
        const int64_t source = base + sources[i];
        if (HWY_LIKELY(to - out <= last_place && source <= last_source)) {
          move_spilling<kWidth>(to, in + source, run);
        } else {
          std::memcpy(to, in + source, run);
        }
      }
    }
    left -= last - std::exchange(first, 0);
  }
}

// Four steps share each mask, one in each block of the vectors. kSources is 0 for any number.
template <int64_t kSources>
void apply_table(const ShuffleTable& table, const uint8_t* in, uint8_t* out, int64_t steps) {
  constexpr hn::CappedTag<uint8_t, kLine> kTag;
  constexpr size_t kPerVector = hn::MaxLanes(kTag) / kBlock;
  constexpr size_t kVectors = 4 / kPerVector;
  const int64_t step = table.step;
  const int64_t sources = kSources == 0 ? table.sources : kSources;
  const int64_t ahead = std::max(kAhead, 4 * step);
  for (int64_t first = 0; first < steps; first += 4) {
    // At the end, the last step stands in for the missing ones.
    const int64_t last = steps - 1 - first;
    const std::array<int64_t, 4> lanes{0, std::min<int64_t>(1, last) * step,
                                       std::min<int64_t>(2, last) * step,
                                       std::min<int64_t>(3, last) * step};
    const uint8_t* from = in + first * step;
    uint8_t* to = out + first * step;
    const int32_t* offset = table.offsets.data();
    const std::array<uint8_t, kBlock>* mask = table.masks.data();
    for (int64_t at = 0; at < step; at += kBlock) {
      prefetch(from, ahead + 4 * at);
      prefetch(to, ahead + 4 * at);
      hn::Vec<decltype(kTag)> sums[kVectors];
      for (auto& sum : sums) sum = hn::Zero(kTag);
#pragma GCC unroll 4
      for (int64_t source = 0; source < sources; ++source, ++offset, ++mask) {
        const auto pick = hn::LoadDup128(kTag, mask->data());
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) {
          const auto bytes = load_blocks(kTag, from + *offset, &lanes[v * kPerVector], 1);
          sums[v] = hn::Or(sums[v], hn::TableLookupBytesOr0(bytes, pick));
        }
      }
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        store_blocks(kTag, sums[v], to + std::min(at, step - kBlock), &lanes[v * kPerVector]);
      }
    }
  }
}

RunsKernel pick_runs(int64_t run, bool stream) {
  if (run >= kLine) return stream ? copy_runs<kLine, true> : copy_runs<kLine, false>;
  constexpr std::array<RunsKernel, 6> kByWidth{copy_runs<1, false>,  copy_runs<2, false>,
                                               copy_runs<4, false>,  copy_runs<8, false>,
                                               copy_runs<16, false>, copy_runs<32, false>};
  return kByWidth[std::bit_width(static_cast<uint64_t>(run)) - 1];
}

ListKernel pick_list(int64_t run) {
  return with_move_for(run, []<int64_t kWidth>() -> ListKernel { return copy_listed<kWidth>; });
}

TableKernel pick_table(int64_t sources) {
  constexpr std::array<TableKernel, 5> kBySources{apply_table<0>, apply_table<1>, apply_table<2>,
                                                  apply_table<3>, apply_table<4>};
  return kBySources[sources < std::ssize(kBySources) ? sources : 0];
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(pick_runs);
HWY_EXPORT(pick_list);
HWY_EXPORT(pick_table);

RunsKernel runs_kernel(int64_t run, bool stream) {
  return HWY_DYNAMIC_DISPATCH(pick_runs)(run, stream);
}

ListKernel list_kernel(int64_t run) { return HWY_DYNAMIC_DISPATCH(pick_list)(run); }

TableKernel table_kernel(int64_t sources) { return HWY_DYNAMIC_DISPATCH(pick_table)(sources); }

}  // namespace lwstune::internal
#endif
