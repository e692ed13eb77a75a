// What the CPU kernels for im2col share: the order of the output's rows, the way they reach memory,
// and their padding. Like the kernels, this is compiled once for each instruction set.
#if defined(LWSTUNE_KERNELS_IM2COL_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LWSTUNE_KERNELS_IM2COL_ROWS_INL_H_
#undef LWSTUNE_KERNELS_IM2COL_ROWS_INL_H_
#else
#define LWSTUNE_KERNELS_IM2COL_ROWS_INL_H_
#endif

#include <hwy/cache_control.h>

#include "base/numbers.h"
#include "kernels/cpu/transfers-inl.h"
#include "kernels/im2col/simd.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE::im2col {

// How much output is made between two turns of the transfers, and before a buffer is sent.
constexpr int64_t kTurn = 512;
constexpr int64_t kBatch = 4096;

// Walks the positions of a range of lines. A window's corner may lie in the padding.
class Walk {
 public:
  // The corner of position (y, x) of image n is at origin + n * image + y * down + x * across.
  struct Corners {
    int64_t origin;
    int64_t image;
    int64_t down;
    int64_t across;
  };

  static Corners in_input(const Im2ColGeometry& g) {
    return {-g.size * (g.y.pad * g.in_stride.h + g.x.pad * g.in_stride.w), g.size * g.in_stride.n,
            g.size * g.y.stride * g.in_stride.h, g.size * g.x.stride * g.in_stride.w};
  }

  HWY_INLINE Walk(const Im2ColGeometry& g, const Corners& corners, int64_t begin, int64_t end)
      : g_(g), corners_(corners), lines_(end - begin), n_(begin / g.y.out), y_(begin % g.y.out) {
    start_line();
  }

  bool done() const { return lines_ == 0; }
  int64_t y() const { return y_; }
  int64_t x() const { return x_; }
  int64_t left_in_line() const { return g_.x.out - x_; }
  int64_t corner() const { return corner_; }
  int64_t out() const {
    return g_.size * (n_ * g_.out_image_stride + (y_ * g_.x.out + x_) * g_.out_row_stride);
  }
  // The first corner of the line that is `lines` further down, or else of the next image.
  int64_t corner_after(int64_t lines) const {
    return y_ + lines < g_.y.out ? line_at(n_, y_ + lines) : line_at(n_ + 1, 0);
  }

  // At most to the end of the line.
  HWY_INLINE void skip(int64_t positions) {
    x_ += positions;
    corner_ += positions * corners_.across;
    if (x_ < g_.x.out) return;
    --lines_;
    if (++y_ == g_.y.out) {
      y_ = 0;
      ++n_;
    }
    start_line();
  }

 private:
  int64_t line_at(int64_t n, int64_t y) const {
    return corners_.origin + n * corners_.image + y * corners_.down;
  }
  HWY_INLINE void start_line() {
    x_ = 0;
    corner_ = line_at(n_, y_);
  }

  const Im2ColGeometry& g_;
  Corners corners_;
  int64_t lines_;
  int64_t n_;
  int64_t y_;
  int64_t x_ = 0;
  int64_t corner_ = 0;
};

// Room for the end of the last batch, a batch that is nearly full, and the excess of vector moves.
using Stage = std::array<uint8_t, kWindowStageBytes + kBatch + 4 * kLine>;

// Says where rows go, and keeps the memory busy while they are made. Without streaming they go
// straight to the output. With it they go to two buffers in turn, aligned as the output is.
class Transfers {
 public:
  HWY_INLINE Transfers(const WindowPieces& pieces, const uint8_t* in, uint8_t* out, int64_t first,
                       std::array<Stage, 2>& stages)
      : pieces_(pieces),
        stream_(pieces.stream),
        input_(in),
        drain_(true),
        out_(out),
        to_(out + first),
        filling_(stages[0].data() + kLine),
        other_(stages[1].data() + kLine),
        first_(offset_in_line(to_)),
        filled_(first_) {
    const Im2ColGeometry& g = pieces.g;
    const int64_t lines = std::ssize(pieces.new_rows) * (pieces.in_row_bytes / kLine + 2);
    input_rate_ = ceil_div(lines << kRateBits, pieces.band.lines * g.x.out * g.taps() * g.size);
  }

  HWY_INLINE void prefetch_for(int64_t corner) {
    input_.start(corner, pieces_.new_rows, pieces_.in_row_bytes);
  }

  // The place for the `bytes` of rows at `offset` in the output.
  HWY_INLINE uint8_t* claim(int64_t offset, int64_t bytes) {
    if (!stream_) {
      ahead_ = offset + std::max(kAhead, bytes);
      return out_ + offset;
    }
    if (filled_ >= kBatch) {
      const int64_t whole = filled_ & -kLine;
      send(whole);
      move<kLine>(other_, filling_ + whole);
      std::swap(filling_, other_);
      first_ = 0;
      filled_ -= whole;
    }
    filled_ += bytes;
    return filling_ + filled_ - bytes;
  }

  // To be called for each `bytes` that are written.
  HWY_INLINE void turn(int64_t bytes) {
    input_.advance((bytes * input_rate_ >> kRateBits) + 1);
    if (stream_) {
      drain_.advance(ceil_div(bytes, kLine));
    } else {
      for (int64_t at = 0; at < bytes; at += kLine) prefetch(out_, ahead_ + at);
      ahead_ += bytes;
    }
  }

  HWY_INLINE void finish() {
    if (!stream_) return;
    send(filled_);
    drain_.start({});
    hwy::FlushStream();
  }

 private:
  static constexpr int kRateBits = 16;
  static constexpr std::array<int64_t, 1> kOneRow{0};

  HWY_INLINE void send(int64_t end) {
    drain_.start({.from = filling_ + first_, .to = to_, .offsets = kOneRow, .bytes = end - first_});
    to_ += end - first_;
  }

  const WindowPieces& pieces_;
  bool stream_;
  Prefetcher input_;
  int64_t input_rate_ = 0;  // lines for each byte of output, in fixed point
  Drain drain_;
  uint8_t* out_;
  int64_t ahead_ = 0;
  uint8_t* to_;  // where the byte `first_` of the buffer belongs
  uint8_t* filling_;
  uint8_t* other_;
  int64_t first_;
  int64_t filled_;
};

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

inline void put_padding(const Im2ColGeometry& g, uint8_t* row, int64_t y, int64_t x) {
  const auto [top, bottom] = g.y.inner_taps(y);
  const auto [left, right] = g.x.inner_taps(x);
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
  std::memcpy(row + g.taps() * g.out_column_stride * g.size, &g.one, g.size);
}

// Puts the padding and the bias into rows that hold their windows.
class Finisher {
 public:
  explicit Finisher(const WindowPieces& pieces)
      : g_(pieces.g),
        masks_(pieces.masks),
        bytes_(g_.taps() * g_.size),
        inner_y_(g_.y.inner_positions()),
        inner_x_(g_.x.inner_positions()),
        wide_(bytes_ >= HWY_MAX_BYTES) {
    if (masks_.period == 0) return;
    const int64_t vector = wide_ ? HWY_MAX_BYTES : kBlock;
    phase_step_ = vector % masks_.period;
    last_phase_ = (bytes_ - vector) % masks_.period;
  }

  // For `count` positions of a line.
  HWY_INLINE void finish(uint8_t* rows, int64_t y, int64_t x, int64_t count) const {
    const int64_t pitch = g_.out_row_stride * g_.size;
    const int64_t end = x + count;
    if (y < inner_y_.first || y >= inner_y_.second) {
      pad(rows, y, x, end);
    } else {
      if (x < inner_x_.first) pad(rows, y, x, std::min(end, inner_x_.first));
      const int64_t right = std::max({x, inner_x_.first, inner_x_.second});
      if (right < end) pad(rows + (right - x) * pitch, y, right, end);
    }
    for (int64_t i = 0; g_.bias && i < count; ++i) put_bias(g_, rows + i * pitch);
  }

 private:
  HWY_NOINLINE void pad(uint8_t* row, int64_t y, int64_t x, int64_t end) const {
    for (const int64_t pitch = g_.out_row_stride * g_.size; x < end; ++x, row += pitch) {
      if (masks_.period == 0) {
        put_padding(g_, row, y, x);
        continue;
      }
      const uint8_t* mask = &masks_.bytes[masks_.by_y[y] + masks_.by_x[x]];
      if (wide_) {  // NOLINT(bugprone-branch-clone): the two are alike only for 16-byte vectors
        apply<HWY_MAX_BYTES>(mask, row);
      } else {
        apply<kBlock>(mask, row);
      }
    }
  }

  template <int64_t kWidth>
  HWY_INLINE void apply(const uint8_t* mask, uint8_t* row) const {
    constexpr hn::CappedTag<uint8_t, kWidth> kTag;
    const auto padding = hn::Set(kTag, g_.pad_byte);
    const int64_t period = masks_.period;
    const int64_t step = phase_step_;
    uint8_t* last = row + bytes_ - kWidth;
    // It is read first, since a load that overlaps a recent store has to wait for it.
    const auto end =
        hn::IfVecThenElse(hn::LoadU(kTag, mask + last_phase_), hn::LoadU(kTag, last), padding);
    for (int64_t phase = 0; row < last; row += kWidth) {
      const auto keep = hn::LoadU(kTag, mask + phase);
      hn::StoreU(hn::IfVecThenElse(keep, hn::LoadU(kTag, row), padding), kTag, row);
      phase += phase + step >= period ? step - period : step;
    }
    hn::StoreU(end, kTag, last);
  }

  const Im2ColGeometry& g_;
  const PaddingMasks& masks_;
  int64_t bytes_;
  std::pair<int64_t, int64_t> inner_y_;
  std::pair<int64_t, int64_t> inner_x_;
  bool wide_;
  int64_t phase_step_ = 0;
  int64_t last_phase_ = 0;
};

}  // namespace lwstune::internal::HWY_NAMESPACE::im2col
HWY_AFTER_NAMESPACE();

#endif
