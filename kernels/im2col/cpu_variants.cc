#include "kernels/im2col/cpu_variants.h"

#include <algorithm>

#include "base/numbers.h"
#include "kernels/im2col/cached_variants.h"
#include "kernels/im2col/lookup_variant.h"
#include "kernels/im2col/simd.h"
#include "kernels/im2col/sliding_variant.h"
#include "kernels/permute/cached_variants.h"
#include "kernels/permute/cpu_variants.h"

namespace lwstune::internal {
namespace {

// How many neighbouring taps are also neighbours in the input and in the output.
int64_t contiguous_taps(const Im2ColGeometry& g) {
  if (g.out_column_stride != 1 || (g.nhwc && g.in_stride.c != 1)) return 1;
  const int64_t pixel = g.nhwc ? g.channels : 1;
  return g.x.dilation * g.in_stride.w == pixel ? pixel * g.x.kernel : pixel;
}

// None where the padding comes in long stretches, or the masks would not stay in a cache.
PaddingMasks padding_masks(const Im2ColGeometry& g) {
  constexpr int64_t kLongestPixel = 64;
  constexpr int64_t kMostMaskBytes = 256 * kKiB;
  const int64_t pixel = (g.nhwc ? g.channels : 1) * g.size;
  if (g.out_column_stride != 1 || g.taps() * g.size < 16 || pixel >= kLongestPixel) return {};
  if (g.y.out + g.x.out > kMostMaskBytes) return {};
  Overlaps down(g.y);
  Overlaps across(g.x);
  const int64_t period = g.y.kernel * g.x.kernel * pixel;
  const int64_t length = period + PaddingMasks::kOverhang;
  if (std::ssize(down.ranges) * std::ssize(across.ranges) > kMostMaskBytes / length) return {};

  PaddingMasks masks{
      .period = period, .by_y = std::move(down.index), .by_x = std::move(across.index)};
  for (int32_t& start : masks.by_y) start *= static_cast<int32_t>(across.ranges.size() * length);
  for (int32_t& start : masks.by_x) start *= static_cast<int32_t>(length);
  for (const auto& [top, bottom] : down.ranges) {
    for (const auto& [left, right] : across.ranges) {
      masks.bytes.resize(masks.bytes.size() + length);
      uint8_t* mask = &masks.bytes[masks.bytes.size() - length];
      for (int64_t ky = top; ky < bottom; ++ky) {
        std::fill_n(mask + (ky * g.x.kernel + left) * pixel, (right - left) * pixel, 0xff);
      }
      for (int64_t at = period; at < length; ++at) mask[at] = mask[at - period];
    }
  }
  return masks;
}

// There are more rows than a hardware prefetcher has streams.
void add_new_rows(WindowPieces& pieces) {
  const Im2ColGeometry& g = pieces.g;
  const int64_t pixel = g.nhwc ? g.channels : 1;
  const bool skips_lines = (g.x.stride - g.x.reach()) * pixel * g.size >= 64;
  if (g.in_stride.w != pixel || skips_lines) return;
  pieces.in_row_bytes = g.x.in * pixel * g.size;
  for (int64_t c = 0; c < (g.nhwc ? 1 : g.channels); ++c) {
    for (int64_t y = 0; y < g.y.reach(); y += g.y.dilation) {
      if (g.y.stride % g.y.dilation != 0 || g.y.stride >= g.y.reach() - y) {
        pieces.new_rows.push_back(g.size *
                                  (c * g.in_stride.c + y * g.in_stride.h + g.x.pad * pixel));
      }
    }
  }
}

WindowPieces cut_into_pieces(const Im2ColGeometry& g, int64_t taps_each, int64_t positions) {
  WindowPieces pieces{.g = g,
                      .length = taps_each * g.size,
                      .count = g.taps() / taps_each,
                      .positions = positions,
                      .masks = padding_masks(g)};
  for (int64_t k = 0; k < g.taps(); k += taps_each) {
    const auto [c, down, across] = g.tap(k);
    pieces.offsets.push_back(g.size *
                             (c * g.in_stride.c + down * g.in_stride.h + across * g.in_stride.w));
  }
  pieces.reach = std::ranges::max(pieces.offsets);
  const bool packed = !g.bias && g.out_column_stride == 1 && g.out_row_stride == g.taps();
  for (int64_t i = 0; packed && i < (positions - 1) * pieces.count; ++i) {
    pieces.offsets.push_back(pieces.offsets[i] + g.x.stride * g.in_stride.w * g.size);
  }
  add_new_rows(pieces);
  return pieces;
}

CpuPlan plan_of(WindowPieces pieces, WindowKernel kernel, bool stream) {
  const Im2ColGeometry g = pieces.g;
  pieces.stream = stream;
  // A small input is in the caches already, where prefetching it can double the time.
  constexpr int64_t kMostCachedInput = 1024 * kKiB;
  if (g.in_span <= kMostCachedInput) pieces.new_rows.clear();
  return plan_of_tables(g.batch * g.y.out, g.x.out * g.row_length() * g.size, std::move(pieces),
                        kernel);
}

CpuPlan pieces_plan(const Im2ColGeometry& g, bool stream) {
  // Short rows are written several at a time.
  constexpr int64_t kLoopBytes = 2 * kKiB;
  const int64_t most = ceil_div(kLoopBytes, g.taps() * g.size);
  const int64_t taps = contiguous_taps(g);
  return plan_of(cut_into_pieces(g, taps, even_piece(g.x.out, most)), pieces_kernel(taps * g.size),
                 stream);
}

bool can_transpose(const Im2ColGeometry& g) {
  return !g.nhwc && g.in_stride.w == 1 && g.out_column_stride == 1 && g.taps() * g.size >= 16;
}

CpuPlan transposing_plan(const Im2ColGeometry& g, bool stream) {
  return plan_of(cut_into_pieces(g, 1, 1), transposing_kernel(g.size, g.taps() * g.size, false),
                 stream);
}

bool suits_whole_vectors(const Im2ColGeometry& g) {
  return g.row_length() * g.size <= 256 && g.x.out * g.size >= 40;
}

// Empty if it would not help, or would be mostly the rows that the next band copies again.
std::optional<Band> band_for(const Im2ColGeometry& g) {
  if (!can_transpose(g) || g.size > 2 || g.x.stride > 2) return std::nullopt;
  // The copy pays only if each of its elements is used many times.
  const bool reused = g.x.stride == 2 && g.y.kernel * g.x.kernel / 8 >= g.y.stride;
  if (!reused && !suits_whole_vectors(g)) return std::nullopt;
  const int64_t extra_rows = (g.y.reach() - 1) / g.y.stride;
  const int64_t phases = std::min(g.y.stride, g.y.reach());
  Band band{.pitch = (g.x.out + (g.x.reach() - 1) / g.x.stride) * g.size};
  // The last store of a plane needs room for its excess.
  const int64_t room = Band::kMostBytes / g.channels / phases / g.x.stride - 16;
  const int64_t lines = room / band.pitch - extra_rows;
  if (lines < std::max<int64_t>(1, extra_rows / 2)) return std::nullopt;
  band.lines = even_piece(g.y.out, lines);
  band.plane_bytes = (band.lines + extra_rows) * band.pitch + 16;
  for (int64_t c = 0; c < g.channels; ++c) {
    for (int64_t y = 0; y < phases; ++y) {
      band.planes.push_back(
          {g.size * (c * g.in_stride.c + y * g.in_stride.h), (g.y.reach() - 1 - y) / g.y.stride});
    }
  }
  for (int64_t i = 0; i < 16; ++i) {
    band.even_first[i] = static_cast<uint8_t>((i % 8 / g.size * 2 + i / 8) * g.size + i % g.size);
  }
  return band;
}

CpuPlan band_plan(const Im2ColGeometry& g, bool stream) {
  WindowPieces pieces = cut_into_pieces(g, 1, 1);
  const Band& band = pieces.band = *band_for(g);
  const int64_t phases = std::ssize(band.planes) / g.channels;
  for (int64_t k = 0; k < g.taps(); ++k) {
    const auto [c, down, across] = g.tap(k);
    const int64_t plane = (c * phases + down % g.y.stride) * g.x.stride + across % g.x.stride;
    pieces.offsets[k] =
        plane * band.plane_bytes + down / g.y.stride * band.pitch + across / g.x.stride * g.size;
  }
  pieces.reach = std::ranges::max(pieces.offsets);
  pieces.new_rows.clear();
  const bool adjacent = g.in_stride.h == g.x.in && g.y.stride <= g.y.reach();
  const int64_t rows = g.y.cover(band.lines);
  pieces.in_row_bytes = (adjacent ? rows : 1) * g.x.in * g.size;
  for (int64_t c = 0; c < g.channels; ++c) {
    for (int64_t y = 0; y < (adjacent ? 1 : rows); ++y) {
      if (y % g.y.stride >= phases) continue;
      pieces.new_rows.push_back(g.size * (c * g.in_stride.c + y * g.in_stride.h + g.x.pad));
    }
  }
  return plan_of(std::move(pieces),
                 transposing_kernel(g.size, g.taps() * g.size, suits_whole_vectors(g)), stream);
}

// The kernel writes at most `rows` at once.
void add_kernel(CpuSpace& space, const Im2ColGeometry& g, const std::string& name, bool preferred,
                int64_t rows, CpuPlan (*plan)(const Im2ColGeometry&, bool stream)) {
  if (g.out_dense && g.row_length() * g.size <= kWindowStageBytes / rows) {
    add_with_streaming(space, name, preferred, g.out_bytes(),
                       [g, plan](bool stream) { return plan(g, stream); });
  } else {
    add_plain(space, name, preferred, [g, plan] { return plan(g, false); });
  }
}

}  // namespace

CpuSpace im2col_cpu_space(const Im2ColGeometry& g, const std::optional<Permutation>& permutation) {
  CpuSpace space;
  add_kernel(space, g, "pieces", true, 1, pieces_plan);
  const int64_t piece = contiguous_taps(g) * g.size;
  if (can_transpose(g)) {
    // A stride wastes part of every transposition, so that only the shortest pieces are slower.
    const bool first = g.x.stride == 1 || (piece * g.x.stride < 14 && g.taps() * g.size >= 64);
    // A strip that goes on into the next line may have one position more than its stride allows.
    const int64_t rows = std::min(16 / g.size, ceil_div(16 / g.size, g.x.stride) + 1);
    add_kernel(space, g, "transpose", first, rows, transposing_plan);
  }
  if (band_for(g)) {
    add_kernel(space, g, "band", piece <= 10, (suits_whole_vectors(g) ? 64 : 16) / g.size,
               band_plan);
  }
  if (permutation) add_blocked_variants(space, *permutation);
  add_cached_window_variants(space, g);
  add_sliding_lookup(space, g);
  add_window_lookup(space, g);
  if (permutation) add_strips_variant(space, *permutation);
  return with_scheduling(std::move(space), g.out_bytes());
}

std::string im2col_cpu_source() {
  return
#include "kernels/im2col/cached_simd.cc.inc"
#include "kernels/im2col/rows-inl.h.inc"
#include "kernels/im2col/simd.cc.inc"
      ;
}

}  // namespace lwstune::internal
