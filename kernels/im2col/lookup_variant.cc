#include "kernels/im2col/lookup_variant.h"

#include <algorithm>

#include "kernels/cpu/lookup_simd.h"
#include "kernels/op/elements.h"

namespace lwstune::internal {
namespace {

// Each has a table of its own, and those must stay in the nearest cache.
constexpr int64_t kMostLookupPositions = 64;

int64_t window_bytes(const Im2ColGeometry& g) { return g.y.kernel * g.x.kernel * g.size; }

// For position (y, x): `count` times the windows of `channels` channels, from the channel `first`.
LineLookup::Stretch window_stretch(const Im2ColGeometry& g, const Picker& picker, int64_t y,
                                   int64_t x, int64_t first, int64_t channels, int64_t count) {
  std::vector<int64_t> sources(channels * window_bytes(g));
  for (int64_t at = 0; at < std::ssize(sources); ++at)
    sources[at] = g.source_of(y, x, first * window_bytes(g) + at).value_or(kNoSource);
  const int64_t last_load =
      g.image_span() - (count - 1) * channels * g.in_stride.c * g.size - picker.vector;
  const LookupTable table = make_lookup_table(picker, sources, last_load);
  LineLookup::Stretch stretch{
      {}, {table.offsets.front(), table.offsets.back()}, table.bytes, count};
  std::ranges::copy(table.indices, stretch.indices.begin());
  return stretch;
}

CpuPlan window_lookup_plan(const Im2ColGeometry& g, const Picker& picker, int64_t channels) {
  const int64_t line_bytes = g.x.out * g.taps() * g.size;
  LineLookup lookup{g.pad_byte, line_bytes, g.in_stride.n * g.size,
                    channels * g.in_stride.c * g.size};
  const int64_t rest = g.channels % channels;
  for (int64_t y = 0; y < g.y.out; ++y) {
    std::vector<LineLookup::Stretch>& line = lookup.lines.emplace_back();
    for (int64_t x = 0; x < g.x.out; ++x) {
      line.push_back(window_stretch(g, picker, y, x, 0, channels, g.channels / channels));
      if (rest > 0) line.push_back(window_stretch(g, picker, y, x, g.channels - rest, rest, 1));
    }
  }
  return plan_of_tables(g.batch * g.y.out, line_bytes, std::move(lookup), line_kernel());
}

}  // namespace

void add_window_lookup(CpuSpace& space, const Im2ColGeometry& g) {
  const Picker picker = pickers().back();
  if (g.nhwc || !g.out_dense || g.bias || g.size % picker.grain != 0 ||
      g.y.out * g.x.out > kMostLookupPositions || window_bytes(g) > picker.vector)
    return;
  const int64_t channels = std::min(g.channels, picker.vector / window_bytes(g));
  const int64_t span =
      g.size * (1 + offset_of(g.in_stride, 0, channels - 1, std::min(g.y.reach(), g.y.in) - 1,
                              std::min(g.x.reach(), g.x.in) - 1));
  const int64_t last_step = (g.channels / channels - 1) * channels * g.in_stride.c * g.size;
  if (span > 2 * picker.vector || last_step + picker.vector > g.image_span()) return;
  // Nearly always one load, for a store that is nearly full.
  const bool suits = g.out_bytes() < kBeyondCaches && 4 * span <= 5 * picker.vector &&
                     4 * channels * window_bytes(g) >= 3 * picker.vector;
  add_plain(space, "lookup", suits, [=] { return window_lookup_plan(g, picker, channels); });
}

}  // namespace lwstune::internal
