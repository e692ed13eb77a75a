#include "kernels/permute/cached_variants.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/cpu/lookup_simd.h"
#include "kernels/permute/simd.h"
#include "kernels/permute/strips_simd.h"
#include "kernels/permute/zip_simd.h"

namespace lwstune::internal {
namespace {

// Larger tables would push the data out of the nearest cache.
constexpr int64_t kMostListedRuns = 4096;
constexpr int64_t kMostLookupLoads = 8;
// Enough that going round a table costs little.
constexpr int64_t kLeastListedRuns = 64;
constexpr int64_t kShortestLookupStep = 256;
// Each line of a zip has a fixed cost, as much as a lookup's loads of this many bytes. A lookup
// loads the line once for each row.
constexpr int64_t kLeastZipSaving = 384;

// A shorter run leaves too much of each move unused.
int64_t shortest_preferred_list_run() {
  return std::min<int64_t>(32, 3 * pickers().back().vector / 8);
}

// The C library knows this processor's best way with one long run.
CpuPlan copy_plan(int64_t bytes) {
  constexpr int64_t kUnit = 64;
  return {ceil_div(bytes, kUnit), kUnit,
          [bytes](const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
            std::memcpy(out + begin * kUnit, in + begin * kUnit,
                        std::min(bytes, end * kUnit) - begin * kUnit);
          },
          bytes};
}

int64_t source_of(const Permutation& p, int64_t period, int64_t at) {
  return at / period * period + p.in_offset(at % period);
}

CpuPlan list_plan(const Permutation& p) {
  const int64_t period = p.period();
  RunList list{p.run, std::min(p.bytes, round_up(kLeastListedRuns * p.run, period)), p.in_span};
  for (int64_t at = 0; at < list.step; at += p.run)
    list.sources.push_back(source_of(p, period, at));
  return plan_of_tables(p.bytes / p.run, p.run, std::move(list), list_kernel(p.run));
}

// Whole periods, and whole vectors too unless that takes too many.
int64_t lookup_step(int64_t period, int64_t vector, int64_t bytes) {
  const int64_t aligned = std::lcm(period, vector);
  const int64_t step = aligned <= PeriodicLookup::kLongestStep
                           ? round_up(kShortestLookupStep, aligned)
                           : round_up(16 * vector, period);
  // Four steps share the loads of the table, so a small tensor is cut in four.
  const int64_t quarter = bytes / 4 / period * period;
  return std::min(step, quarter >= 4 * vector ? quarter : bytes);
}

// Only if the pieces are long.
void cut_into_pieces(PeriodicLookup& lookup, const std::vector<int64_t>& sources, int64_t period) {
  const int64_t vector = lookup.picker.vector;
  const int64_t grain = lookup.picker.grain;
  const int64_t bytes = std::max(period, vector / period * period);
  std::vector<PeriodicLookup::Piece> pieces;
  for (int64_t begin = 0, end = 0; begin < bytes; begin = end) {
    int64_t least = sources[begin];
    for (int64_t most = least; end < bytes; end += grain) {
      most = std::max(most, sources[end]);
      if (most - std::min(least, sources[end]) >= vector) break;
      least = std::min(least, sources[end]);
    }
    PeriodicLookup::Piece piece{{}, std::clamp<int64_t>(bytes - vector, 0, least), begin};
    for (int64_t at = begin; at < end; at += grain)
      piece.indices.bytes[at - begin] = static_cast<uint8_t>((sources[at] - piece.from) / grain);
    pieces.push_back(piece);
  }
  if (pieces.size() > PeriodicLookup::kMostPieces || 2 * bytes < std::ssize(pieces) * vector)
    return;
  lookup.pieces = std::move(pieces);
  lookup.bytes_in_pieces = bytes;
}

// Empty if a vector would need too many loads.
std::optional<PeriodicLookup> lookup_with(const Permutation& p, const Picker& picker) {
  const int64_t period = p.period();
  const int64_t step = lookup_step(period, picker.vector, p.bytes);
  if (p.run % picker.grain != 0 || step < picker.vector || step > PeriodicLookup::kLongestStep)
    return std::nullopt;
  std::vector<int64_t> sources(step);
  for (int64_t at = 0; at < step; at += p.run)
    std::iota(&sources[at], &sources[at] + p.run, source_of(p, period, at));
  const int64_t last_load = step - picker.vector / picker.parts;
  PeriodicLookup lookup{picker, make_lookup_table(picker, sources, last_load)};
  if (lookup.table.loads_for_a_vector() > kMostLookupLoads) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(lookup.table.offsets);
  lookup.has_margins = least < 0 || most > last_load;
  if (picker.reach == picker.vector) cut_into_pieces(lookup, sources, period);
  return lookup;
}

// In plain loads for a vector.
double cost_of(const PeriodicLookup& lookup) {
  return lookup.table.loads_for_a_vector() * lookup.picker.cost;
}

std::optional<PeriodicLookup> best_lookup(const Permutation& p) {
  std::optional<PeriodicLookup> best;
  for (const Picker& picker : pickers()) {
    std::optional<PeriodicLookup> lookup = lookup_with(p, picker);
    if (lookup && (!best || cost_of(*lookup) <= cost_of(*best))) best = std::move(lookup);
  }
  return best;
}

// The last unit takes what is left after the whole steps.
CpuPlan lookup_plan(const PeriodicLookup& lookup, int64_t bytes) {
  const int64_t step = lookup.table.bytes;
  const int64_t units = bytes / step;
  return {units, step,
          [=, kernel = periodic_kernel(lookup.picker, 2 * bytes > kNearestCache)](
              const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
            const int64_t first = begin * step;
            kernel(lookup, in + first, out + first, (end == units ? bytes : end * step) - first);
          }};
}

// Empty unless the two innermost axes are a matrix that is transposed.
std::optional<Strips> as_strips(const Permutation& p) {
  if (p.axes.size() < 2 || p.axes.size() > 4 || p.run > 8 || 8 % p.run != 0 ||
      std::ranges::any_of(p.axes, [](const Axis& axis) { return axis.in_stride < 0; }))
    return std::nullopt;
  std::vector<Axis> axes(4 - p.axes.size(), {1, 0, 0});
  axes.insert(axes.end(), p.axes.begin(), p.axes.end());
  const Strips strips{axes[0], axes[1], axes[2], axes[3], p.in_span};
  const int64_t cell = strips.columns.in_stride;
  if (strips.rows.out_stride != p.run || strips.rows.extent * p.run < 16 || cell > 8 ||
      (cell != p.run && cell != 2 * p.run))
    return std::nullopt;
  return strips;
}

// Empty unless the two innermost axes are a few rows that are interleaved.
std::optional<Zip> as_zip(const Permutation& p) {
  if (p.axes.size() < 2 || 8 % p.run != 0) return std::nullopt;
  Zip zip{p.axes, p.origin};
  for (Axis* axis : {&zip.rows, &zip.columns, &zip.lines}) {
    if (zip.planes.empty()) break;
    *axis = zip.planes.back();
    zip.planes.pop_back();
  }
  if (zip.rows.extent > Zip::kMostRows || zip.rows.out_stride != p.run ||
      zip.columns.in_stride != p.run || zip.columns.out_stride != zip.rows.extent * p.run ||
      zip.row_bytes() < Zip::kShortestRow)
    return std::nullopt;
  return zip;
}

}  // namespace

void add_strips_variant(CpuSpace& space, const Permutation& p) {
  const std::optional<Strips> strips = as_strips(p);
  if (!strips) return;
  const int64_t units = strips->batches() * strips->chunks();
  const bool suits =
      p.bytes < kBeyondCaches && 2 * strips->columns.extent >= strips->columns_in_strip();
  add_plain(space, "strips", suits, [strips = *strips, units, bytes = p.bytes] {
    return plan_of_tables(units, ceil_div(bytes, units), strips, strips_kernel(strips));
  });
}

void add_zip_variant(CpuSpace& space, const Permutation& p) {
  const std::optional<Zip> zip = as_zip(p);
  if (!zip) return;
  const int64_t line_bytes = zip->rows.extent * zip->row_bytes();
  const int64_t units = p.bytes / line_bytes * zip->chunks();
  // Beyond the caches, streaming is faster on a Xeon, and slower on a Zen 3: that is left to
  // tuning.
  const bool suits = p.bytes < kBeyondCaches && zip->rows.extent * line_bytes >= kLeastZipSaving;
  add_plain(space, "zip", suits, [zip = *zip, units, bytes = p.bytes] {
    return plan_of_tables(units, ceil_div(bytes, units), zip, zip_kernel(zip));
  });
}

void add_cached_variants(CpuSpace& space, const Permutation& p) {
  const bool fits = p.bytes < kBeyondCaches;
  if (p.axes.empty())
    return add_plain(space, "copy", fits, [bytes = p.bytes] { return copy_plan(bytes); });
  const int64_t period = p.period();
  if (period == 0) return;
  if (p.run >= 8 && period / p.run <= kMostListedRuns) {
    const bool suits = fits && p.run >= shortest_preferred_list_run();
    add_plain(space, "list", suits, [p] { return list_plan(p); });
  }
  if (p.run >= 128 || period > PeriodicLookup::kLongestStep) return;
  if (std::optional<PeriodicLookup> lookup = best_lookup(p)) {
    // A load that is picked from costs about as much as a run's move.
    const bool is_cheaper = p.run < lookup->picker.vector &&
                            cost_of(*lookup) * static_cast<double>(std::max<int64_t>(p.run, 4)) <=
                                static_cast<double>(lookup->picker.vector);
    add_plain(space, "lookup", fits && is_cheaper, [lookup = *std::move(lookup), bytes = p.bytes] {
      return lookup_plan(lookup, bytes);
    });
  }
}

}  // namespace lwstune::internal
