#include "kernels/im2col/sliding_variant.h"

#include <algorithm>

#include "kernels/cpu/lookup_simd.h"

namespace lwstune::internal {
namespace {

// The tables grow with these.
constexpr int64_t kLongestStep = 1024;
constexpr int64_t kMostTables = 64;
constexpr int64_t kMostLines = 4096;

// The neighbouring positions that one use of a table makes.
struct Step {
  int64_t positions = 0;
  int64_t loads = 0;
  double cost = 0;  // instructions for each position
};

// `count` lines or steps in a row, which overlap the padding alike.
struct Repeats {
  int64_t first;  // line or position
  int64_t count;
};

// Each pair of `down` and `across` has a table.
struct TableLayout {
  Picker picker;
  Step step;
  std::vector<Repeats> down;
  std::vector<Repeats> across;
};

int64_t row_bytes(const Im2ColGeometry& g) { return g.taps() * g.size; }
int64_t line_shift(const Im2ColGeometry& g) { return g.y.stride * g.in_stride.h * g.size; }
int64_t step_shift(const Im2ColGeometry& g, const Step& step) {
  return step.positions * g.x.stride * g.in_stride.w * g.size;
}

// At most so many are needed.
int64_t loads_for(const Im2ColGeometry& g, const Picker& picker, int64_t positions) {
  // That is too far already, and a product could overflow.
  const auto capped = [](int64_t distance) { return std::min(distance, kLongestStep); };
  const int64_t last_column = capped(g.x.cover(positions) - 1) * capped(g.in_stride.w);
  const int64_t last_channel = g.nhwc ? (g.channels - 1) * capped(g.in_stride.c) : 0;
  const int64_t span = (last_column + last_channel + 1) * g.size;
  return ceil_div(g.slices() * ceil_div(span, picker.vector / picker.parts), picker.parts);
}

std::optional<Step> cheapest_step(const Im2ColGeometry& g, const Picker& picker) {
  std::optional<Step> best;
  const int64_t most = std::min(g.x.out, kLongestStep / row_bytes(g));
  for (int64_t positions = ceil_div(picker.vector, row_bytes(g)); positions <= most; ++positions) {
    const int64_t loads = loads_for(g, picker, positions);
    if (loads > StepTable::kMostLoads) break;
    const int64_t vectors = ceil_div(positions * row_bytes(g), picker.vector);
    const int64_t instructions = loads * (picker.parts + 1) + vectors * (loads + 2);
    const double cost = static_cast<double>(instructions) / static_cast<double>(positions);
    if (!best || cost < best->cost) best = {positions, loads, cost};
  }
  return best;
}

std::vector<Repeats> lines_alike(const Slide& y) {
  const Overlaps overlaps(y);
  std::vector<Repeats> down(overlaps.ranges.size());
  for (int64_t line = 0; line < y.out; ++line) {
    Repeats& alike = down[overlaps.index[line]];
    if (alike.count++ == 0) alike.first = line;
  }
  return down;
}

// A step that meets the padding is alone, and the last one moves back to end with the line.
std::vector<Repeats> steps_alike(const Slide& x, int64_t positions) {
  const auto [first_inner, inner_end] = x.inner_positions();
  std::vector<Repeats> across;
  for (int64_t at = 0; at < x.out && std::ssize(across) <= kMostTables;) {
    const int64_t inner_steps =
        at < first_inner ? 0 : (std::min(inner_end, x.out) - at) / positions;
    across.push_back({std::min(at, x.out - positions), std::max<int64_t>(1, inner_steps)});
    at += across.back().count * positions;
  }
  return across;
}

// Of a table's first use, such that its last use stays within the input.
int64_t last_load_of(const Im2ColGeometry& g, const TableLayout& layout, Repeats down,
                     Repeats across) {
  return g.image_span() - (down.count - 1) * line_shift(g) -
         (across.count - 1) * step_shift(g, layout.step) -
         layout.picker.vector / layout.picker.parts;
}

std::optional<TableLayout> layout_of(const Im2ColGeometry& g) {
  const Picker picker = sliding_picker();
  if (!g.out_dense || g.bias || g.size % picker.grain != 0 || g.y.out > kMostLines)
    return std::nullopt;
  const std::optional<Step> step = cheapest_step(g, picker);
  if (!step) return std::nullopt;
  TableLayout layout{picker, *step, lines_alike(g.y), steps_alike(g.x, step->positions)};
  if (std::ssize(layout.down) * std::ssize(layout.across) > kMostTables ||
      last_load_of(g, layout, std::ranges::max(layout.down, {}, &Repeats::count),
                   std::ranges::max(layout.across, {}, &Repeats::count)) < 0)
    return std::nullopt;
  return layout;
}

StepTable table_of(const Im2ColGeometry& g, const TableLayout& layout, Repeats down,
                   Repeats across) {
  std::vector<int64_t> sources;
  for (int64_t x = across.first; x < across.first + layout.step.positions; ++x) {
    for (int64_t at = 0; at < row_bytes(g); ++at)
      sources.push_back(g.source_of(down.first, x, at).value_or(kNoSource));
  }
  return make_step_table(layout.picker, sources, layout.step.loads,
                         last_load_of(g, layout, down, across));
}

CpuPlan sliding_plan(const Im2ColGeometry& g, const TableLayout& layout) {
  const int64_t line_bytes = g.x.out * row_bytes(g);
  SlidingLookup lookup{g.pad_byte, line_bytes, g.in_stride.n * g.size, step_shift(g, layout.step),
                       layout.step.positions * row_bytes(g)};
  for (const Repeats down : layout.down) {
    for (int64_t i = 0; i < down.count; ++i)
      lookup.lines.push_back({lookup.kinds.size(), i * line_shift(g)});
    std::vector<SlidingLookup::Stretch>& kind = lookup.kinds.emplace_back();
    for (const Repeats across : layout.across)
      kind.push_back(
          {table_of(g, layout, down, across), across.first * row_bytes(g), across.count});
  }
  return plan_of_tables(g.batch * g.y.out, line_bytes, std::move(lookup),
                        sliding_kernel(layout.step.loads));
}

}  // namespace

void add_sliding_lookup(CpuSpace& space, const Im2ColGeometry& g) {
  const std::optional<TableLayout> layout = layout_of(g);
  if (!layout) return;
  // The other way is a load and a store for each slice.
  const bool suits =
      g.out_bytes() < kBeyondCaches && layout->step.cost < static_cast<double>(2 * g.slices());
  add_plain(space, "sliding", suits, [g, layout = *layout] { return sliding_plan(g, layout); });
}

}  // namespace lwstune::internal
