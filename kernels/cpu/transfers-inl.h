// Memory traffic that a kernel spreads over its work. A core has few misses in flight, so a burst
// of reads or writes stalls it, and a stretch of shuffles leaves the memory idle. A kernel
// therefore fills one buffer while it prefetches its next input and writes out its last buffer,
// each a few lines at a time.
#if defined(LWSTUNE_KERNELS_CPU_TRANSFERS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LWSTUNE_KERNELS_CPU_TRANSFERS_INL_H_
#undef LWSTUNE_KERNELS_CPU_TRANSFERS_INL_H_
#else
#define LWSTUNE_KERNELS_CPU_TRANSFERS_INL_H_
#endif

#include <span>

#include "kernels/cpu/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {

// Prefetches rows into the second-level cache. They may lie outside any buffer.
class Prefetcher {
 public:
  HWY_INLINE explicit Prefetcher(const uint8_t* in)
      : line_(in - offset_in_line(in)), skew_(offset_in_line(in)) {}

  // Row i is `row_bytes` from origin + rows[i]. Drops what is left of earlier rows.
  HWY_INLINE void start(int64_t origin, std::span<const int64_t> rows, int64_t row_bytes) {
    origin_ = origin + skew_;
    row_ = rows.data();
    rows_end_ = row_ + rows.size();
    row_bytes_ = row_bytes;
    at_ = end_;
  }

  HWY_INLINE void advance(int64_t lines) {
    for (; lines > 0; --lines, at_ += kLine) {
      if (at_ >= end_) {
        if (row_ == rows_end_) return;
        at_ = origin_ + *row_++;
        end_ = at_ + row_bytes_;
        at_ &= -kLine;
      }
      prefetch<2>(line_, at_);
    }
  }

 private:
  const uint8_t* line_;
  int64_t skew_;
  int64_t origin_ = 0;
  const int64_t* row_ = nullptr;
  const int64_t* rows_end_ = nullptr;
  int64_t row_bytes_ = 0;
  int64_t at_ = 0;
  int64_t end_ = 0;
};

// Copies rows from a buffer to the output, as whole lines whatever their alignment. The partial
// lines at a row's ends have to be read first, so they are prefetched, and written last.
class Drain {
 public:
  // The buffer must have a readable line before and after its rows.
  struct Rows {
    const uint8_t* from = nullptr;
    int64_t pitch = 0;
    uint8_t* to = nullptr;
    std::span<const int64_t> offsets{};  // from `to`
    int64_t bytes = 0;
  };

  HWY_INLINE explicit Drain(bool stream) : stream_(stream) {}

  // Finishes the earlier rows first.
  HWY_INLINE void start(const Rows& rows) {
    advance(INT64_MAX);
    if (ragged_) write_ends(rows_);
    rows_ = rows;
    row_ = 0;
    ragged_ = false;
  }

  HWY_INLINE void advance(int64_t lines) {
    while (true) {
      const int64_t count = std::min(lines, left_);
      const uint8_t* end = from_ + count * kLine;
      if (stream_) {
        for (; from_ != end; from_ += kLine, to_ += kLine) stream_line(to_, from_);
      } else {
        for (; from_ != end; from_ += kLine, to_ += kLine) {
          prefetch(to_, ahead_);
          move<kLine>(to_, from_);
        }
      }
      left_ -= count;
      lines -= count;
      if (lines == 0 || row_ == rows_.offsets.size()) return;
      next_row();
    }
  }

 private:
  HWY_INLINE static int64_t head_of(const uint8_t* to, int64_t bytes) {
    return std::min(bytes, -offset_in_line(to) & (kLine - 1));
  }

  HWY_INLINE void next_row() {
    uint8_t* to = rows_.to + rows_.offsets[row_];
    const int64_t head = head_of(to, rows_.bytes);
    from_ = rows_.from + static_cast<int64_t>(row_++) * rows_.pitch + head;
    to_ = to + head;
    const bool short_row = rows_.bytes < kAhead && row_ < rows_.offsets.size();
    ahead_ = short_row ? rows_.offsets[row_] - rows_.offsets[row_ - 1] : kAhead;
    left_ = (rows_.bytes - head) / kLine;
    if (head != 0) prefetch<2>(to, 0);
    if (head + left_ * kLine != rows_.bytes) prefetch<2>(to, rows_.bytes - 1);
    ragged_ |= left_ * kLine != rows_.bytes;
  }

  // The bytes lie within one line of the output.
  HWY_INLINE static void write_part(uint8_t* to, const uint8_t* from, int64_t count) {
    if (count == 0) return;
#if HWY_TARGET == HWY_AVX3
    // Elsewhere a masked store may rewrite its neighbours, which are another thread's.
    constexpr hn::ScalableTag<uint8_t> kTag;
    const int64_t skip = offset_in_line(to);
    const auto mask = hn::AndNot(hn::FirstN(kTag, skip), hn::FirstN(kTag, skip + count));
    hn::BlendedStore(hn::LoadU(kTag, from - skip), mask, kTag, to - skip);
#else
    std::memcpy(to, from, count);
#endif
  }

  HWY_NOINLINE static void write_ends(Rows rows) {
    for (const int64_t offset : rows.offsets) {
      uint8_t* to = rows.to + offset;
      const int64_t head = head_of(to, rows.bytes);
      const int64_t tail = head + ((rows.bytes - head) & -kLine);
      write_part(to, rows.from, head);
      write_part(to + tail, rows.from + tail, rows.bytes - tail);
      rows.from += rows.pitch;
    }
  }

  bool stream_;
  bool ragged_ = false;
  Rows rows_;
  size_t row_ = 0;
  const uint8_t* from_ = nullptr;
  uint8_t* to_ = nullptr;
  int64_t left_ = 0;   // whole lines of this row
  int64_t ahead_ = 0;  // from a line to the one that is prefetched for ordinary stores
};

}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
