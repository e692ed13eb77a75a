#include "kernels/im2col/cpu_variants.h"

#include <algorithm>

#include "kernels/im2col/simd.h"

namespace lwstune::internal {
namespace {

struct Tap {
  int64_t c, down, across;
};

Tap tap_at(const Im2ColGeometry& g, int64_t k) {
  const int64_t area = g.y.kernel * g.x.kernel;
  const int64_t place = g.nhwc ? k / g.channels : k % area;
  return {g.nhwc ? k % g.channels : k / area, place / g.x.kernel * g.y.dilation,
          place % g.x.kernel * g.x.dilation};
}

// How many neighbouring taps are also neighbours in the input and in the output.
int64_t contiguous_taps(const Im2ColGeometry& g) {
  if (g.out_column_stride != 1 || (g.nhwc && g.in_stride.c != 1)) return 1;
  const int64_t pixel = g.nhwc ? g.channels : 1;
  return g.x.dilation * g.in_stride.w == pixel ? pixel * g.x.kernel : pixel;
}

WindowPieces cut_into_pieces(const Im2ColGeometry& g, int64_t taps_each) {
  WindowPieces pieces{.g = g, .length = taps_each * g.size};
  for (int64_t k = 0; k < g.taps(); k += taps_each) {
    const auto [c, down, across] = tap_at(g, k);
    pieces.offsets.push_back(g.size *
                             (c * g.in_stride.c + down * g.in_stride.h + across * g.in_stride.w));
  }
  pieces.reach = std::ranges::max(pieces.offsets);
  return pieces;
}

CpuPlan plan_of(WindowPieces pieces, WindowKernel kernel) {
  const Im2ColGeometry g = pieces.g;
  return {
      g.batch * g.y.out, g.x.out * g.row_length() * g.size,
      [pieces = std::move(pieces), kernel](const uint8_t* in, uint8_t* out, int64_t begin,
                                           int64_t end) { kernel(pieces, in, out, begin, end); }};
}

CpuPlan pieces_plan(const Im2ColGeometry& g) {
  const int64_t taps = contiguous_taps(g);
  return plan_of(cut_into_pieces(g, taps), pieces_kernel(taps * g.size));
}

bool can_transpose(const Im2ColGeometry& g) {
  return !g.nhwc && g.in_stride.w == 1 && g.out_column_stride == 1 && g.taps() * g.size >= 16 &&
         std::max(g.y.reach(), g.x.reach()) <= INT8_MAX;
}

CpuPlan transposing_plan(const Im2ColGeometry& g) {
  WindowPieces pieces = cut_into_pieces(g, 1);
  for (int64_t k = 0; k < g.taps(); ++k) {
    const Tap tap = tap_at(g, k);
    pieces.down.insert(pieces.down.end(), g.size, static_cast<int8_t>(tap.down));
    pieces.across.insert(pieces.across.end(), g.size, static_cast<int8_t>(tap.across));
  }
  return plan_of(std::move(pieces), transposing_kernel(g.size, g.taps() * g.size));
}

}  // namespace

CpuSpace im2col_cpu_space(const Im2ColGeometry& g) {
  CpuSpace space{plain_variant("pieces", [g] { return pieces_plan(g); })};
  if (can_transpose(g)) {
    // A stride wastes part of every transposition, so that only the shortest pieces are slower.
    const bool first = g.x.stride == 1 || contiguous_taps(g) * g.size * g.x.stride < 14;
    space.insert(first ? space.begin() : space.end(),
                 plain_variant("transpose", [g] { return transposing_plan(g); }));
  }
  return with_scheduling(std::move(space), g.out_bytes());
}

std::string im2col_cpu_source() {
  return
#include "kernels/im2col/simd.cc.inc"
      ;
}

}  // namespace lwstune::internal
