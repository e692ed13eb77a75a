#include "kernels/permute/zip_simd.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/permute/zip_simd.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

// Rows are short, and a wider vector would do much of them twice.
constexpr int64_t kZipVector = std::min<int64_t>(32, HWY_MAX_BYTES);

// The vectors at `at` in each row.
template <int64_t kSize, int64_t kRows, int64_t kVector>
HWY_INLINE void zip_vectors(const uint8_t* in, int64_t down, uint8_t* out, int64_t at) {
  constexpr hn::CappedTag<uint8_t, kVector> kBytes;
  constexpr hn::Repartition<hwy::UnsignedFromSize<kSize>, decltype(kBytes)> kCells;
  hn::Vec<decltype(kCells)> rows[kRows];
#pragma GCC unroll 4
  for (int64_t i = 0; i < kRows; ++i)
    rows[i] = hn::BitCast(kCells, hn::LoadU(kBytes, in + i * down + at));
#pragma GCC unroll 2
  for (int64_t line = 0; line < kRows * kVector; line += kLine)
    prefetch(out, kRows * at + line + kAhead);
  auto* const to = reinterpret_cast<hwy::UnsignedFromSize<kSize>*>(out + kRows * at);
  if constexpr (kRows == 2) {
    hn::StoreInterleaved2(rows[0], rows[1], kCells, to);
  } else if constexpr (kRows == 3) {
    hn::StoreInterleaved3(rows[0], rows[1], rows[2], kCells, to);
  } else {
    hn::StoreInterleaved4(rows[0], rows[1], rows[2], rows[3], kCells, to);
  }
}

// The last block moves back to end with the rows.
template <int64_t kSize, int64_t kRows>
HWY_INLINE void zip_rows(const uint8_t* in, int64_t down, uint8_t* out, int64_t at, int64_t end) {
  for (; at + kZipVector <= end; at += kZipVector)
    zip_vectors<kSize, kRows, kZipVector>(in, down, out, at);
  if (at + kBlock < end) zip_vectors<kSize, kRows, kBlock>(in, down, out, at);
  if (at < end) zip_vectors<kSize, kRows, kBlock>(in, down, out, end - kBlock);
}

template <int64_t kSize, int64_t kRows>
void zip_lines(const Zip& zip, const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
  // Stores of bytes could change any member, but no local.
  const Axis lines = zip.lines;
  const int64_t down = zip.rows.in_stride;
  const int64_t chunks = zip.chunks();
  const int64_t row_bytes = zip.row_bytes();
  int64_t chunk = begin % chunks;
  int64_t line = begin / chunks % lines.extent;
  for (int64_t plane = begin / chunks / lines.extent; begin < end; ++plane, line = 0) {
    const uint8_t* plane_in = in + zip.origin;
    uint8_t* plane_out = out;
    int64_t outer = plane;
    for (auto axis = zip.planes.rbegin(); outer > 0; outer /= axis->extent, ++axis) {
      plane_in += outer % axis->extent * axis->in_stride;
      plane_out += outer % axis->extent * axis->out_stride;
    }
    for (; line < lines.extent && begin < end; ++line, chunk = 0) {
      const int64_t last = std::min(chunks, chunk + end - begin);
      zip_rows<kSize, kRows>(plane_in + line * lines.in_stride, down,
                             plane_out + line * lines.out_stride, chunk * Zip::kChunkBytes,
                             last == chunks ? row_bytes : last * Zip::kChunkBytes);
      begin += last - chunk;
    }
  }
}

ZipKernel pick_zip(const Zip& zip) {
  return with_element_size(zip.rows.out_stride, [&]<int64_t kSize>() -> ZipKernel {
    constexpr std::array kByRows{zip_lines<kSize, 2>, zip_lines<kSize, 3>, zip_lines<kSize, 4>};
    return kByRows[zip.rows.extent - 2];
  });
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(pick_zip);

ZipKernel zip_kernel(const Zip& zip) { return HWY_DYNAMIC_DISPATCH(pick_zip)(zip); }

}  // namespace lwstune::internal
#endif
