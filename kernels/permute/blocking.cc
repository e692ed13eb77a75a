#include "kernels/permute/blocking.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "base/numbers.h"
#include "kernels/permute/block_steps.h"

namespace lwstune::internal {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kLongestBlockedRun = 2 * kKiB;
// A tile reads whole lines. Its rows in the output, and a panel's in the input, are long enough
// that the partial lines at their ends cost little.
constexpr int64_t kTileInRow = 64;
constexpr int64_t kTileOutRow = 512;
constexpr int64_t kPanelInRow = 1024;
// Smaller tiles and panels cost too much to find. Larger ones leave their caches.
constexpr int64_t kSmallestTile = 8 * kKiB;
constexpr int64_t kSmallestPanel = 32 * kKiB;
constexpr int64_t kLargestPanel = 128 * kKiB;

// The axes that continue a run contiguously on one side, innermost first.
AxisList contiguous_axes(Blocking& b, int64_t Axis::*stride) {
  AxisList chain;
  for (int64_t bytes = b.run;; bytes *= chain.back()->extent) {
    const auto next = std::ranges::find(b.axes, bytes, stride);
    if (next == b.axes.end()) return chain;
    chain.push_back(&*next);
  }
}

// The part of a chain that is contiguous within a tile.
AxisList within_tile(const AxisList& chain) {
  AxisList part;
  for (BlockedAxis* axis : chain) {
    part.push_back(axis);
    if (axis->tile < axis->extent) break;
  }
  return part;
}

int64_t bytes_of(const Blocking& b, int64_t BlockedAxis::*extent) {
  int64_t bytes = b.run;
  for (const BlockedAxis& axis : b.axes) bytes *= std::min(axis.*extent, axis.extent);
  return bytes;
}

// About `wanted`, and whole lines or blocks if the last tile then overlaps little.
int64_t tile_extent(int64_t extent, int64_t wanted, int64_t most, int64_t stride) {
  if (extent <= std::min(most, wanted * 3 / 2)) return extent;
  const int64_t even = even_piece(extent, std::min(wanted, most));
  for (const int64_t unit : {kCacheLine, int64_t{16}}) {
    const int64_t grain = unit / std::gcd(unit, stride);
    for (const int64_t tile : {round_up(even, grain), even / grain * grain}) {
      if (tile * 2 > even && tile * 2 <= even * 3 && tile <= std::min(most, extent) &&
          round_up(extent, tile) * 8 <= extent * 9) {
        return tile;
      }
    }
  }
  return even;
}

// Grows the tile along a chain until its rows there have `row_bytes`.
void lengthen_rows(const Blocking& b, const AxisList& chain, int64_t row_bytes) {
  int64_t bytes = b.run;
  for (BlockedAxis* axis : chain) {
    if (bytes >= row_bytes) return;
    const int64_t most = Blocking::kLargestTile / (bytes_of(b, &BlockedAxis::tile) / axis->tile);
    axis->tile =
        std::max(axis->tile, tile_extent(axis->extent, ceil_div(row_bytes, bytes), most, bytes));
    if (axis->tile < axis->extent) return;
    bytes *= axis->extent;
  }
}

int64_t row_bytes_of(const Blocking& b, const AxisList& chain) {
  int64_t bytes = b.run;
  for (const BlockedAxis* axis : within_tile(chain)) bytes *= axis->tile;
  return bytes;
}

void choose_tile(Blocking& b, const AxisList& in_chain, const AxisList& out_chain) {
  lengthen_rows(b, in_chain, kTileInRow);
  lengthen_rows(b, out_chain, kTileOutRow);
  // Rounding may leave room for a second try.
  for (const AxisList* chain : {&out_chain, &out_chain, &in_chain}) {
    const int64_t growth = kSmallestTile / bytes_of(b, &BlockedAxis::tile);
    if (growth > 1) lengthen_rows(b, *chain, row_bytes_of(b, *chain) * growth);
  }
}

void choose_panel(Blocking& b, const AxisList& in_chain) {
  for (BlockedAxis& axis : b.axes) axis.panel = axis.tile;
  AxisList along_rows;
  for (BlockedAxis* axis : in_chain) {
    const int64_t slice = bytes_of(b, &BlockedAxis::panel) / axis->panel;
    const int64_t wanted = std::min(std::max(kPanelInRow / axis->in_stride, kSmallestPanel / slice),
                                    kLargestPanel / slice);
    const int64_t tiles = ceil_div(axis->extent, axis->tile);
    axis->panel *= axis->extent <= wanted * 3 / 2
                       ? tiles
                       : even_piece(tiles, std::max<int64_t>(1, wanted / axis->tile));
    along_rows.push_back(axis);
    if (axis->panel < axis->extent) break;
  }
  b.in_axis = along_rows.back() - b.axes.data();
  b.in_rows = offsets_along(axes_except(b, along_rows), &Axis::in_stride);

  b.panels = 1;
  for (const BlockedAxis& axis : b.axes) b.panels *= ceil_div(axis.extent, axis.panel);
}

// The buffer holds the tile's rows of output. `along_rows` are the axes within one of them.
void lay_out_stage(Blocking& b, const AxisList& along_rows) {
  // An axis that the tile covers in part goes last, so that its overlap is the first rows.
  AxisList across = axes_except(b, along_rows);
  std::ranges::stable_partition(across, [](auto* axis) { return axis->tile == axis->extent; });
  b.out_rows = offsets_along(across, &Axis::out_stride);

  b.out_row_bytes = b.run;
  for (BlockedAxis* axis : along_rows) {
    axis->stage_stride = axis->row_bytes = b.out_row_bytes;
    b.out_row_bytes *= axis->tile;
  }
  // An odd number of lines spreads the rows over the cache's sets.
  b.pitch = round_up(b.out_row_bytes, kCacheLine) | kCacheLine;
  if (b.pitch * std::ssize(b.out_rows) > Blocking::kStageBytes) b.pitch = b.out_row_bytes;
  int64_t rows = 1;
  for (BlockedAxis* axis : across) {
    axis->rows = rows;
    axis->stage_stride = rows * b.pitch;
    rows *= axis->tile;
  }
  b.row_sources = offsets_along(across, &Axis::in_stride);
}

}  // namespace

bool can_block(const Permutation& p) {
  return p.axes.size() > 1 && p.run <= kLongestBlockedRun && p.axes.back().out_stride == p.run &&
         p.axes.back().in_stride != p.run &&
         std::ranges::count(p.axes, p.run, &Axis::in_stride) > 0;
}

Blocking make_blocking(const Permutation& p, int64_t vector_bytes) {
  Blocking b{.run = p.run, .origin = p.origin, .in_span = p.in_span};
  for (const Axis& axis : p.axes) b.axes.push_back({axis});
  std::ranges::sort(b.axes, {}, [](const Axis& axis) { return std::abs(axis.in_stride); });
  const AxisList in_chain = contiguous_axes(b, &Axis::in_stride);
  const AxisList out_chain = contiguous_axes(b, &Axis::out_stride);
  choose_tile(b, in_chain, out_chain);
  choose_panel(b, in_chain);
  lay_out_stage(b, within_tile(out_chain));
  if (!add_block_steps(b, within_tile(in_chain), within_tile(out_chain), vector_bytes)) {
    b.run_sources = offsets_along(within_tile(out_chain), &Axis::in_stride);
    b.reach = std::ranges::max(b.row_sources) + std::ranges::max(b.run_sources);
  }
  return b;
}

}  // namespace lwstune::internal
