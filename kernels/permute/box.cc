#include "kernels/permute/box.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/numbers.h"
#include "kernels/opencl/plan.h"

namespace lwstune::internal {
namespace {

using Stride = int64_t Axis::*;

constexpr int64_t kWarp = 32;
constexpr int64_t kLineBytes = kBanks * kBankBytes;
// The kernel's divisions are exact below this.
constexpr int64_t kLongestRowUnits = 32 * kKiB - 64;

// The axes that are contiguous on one side, the innermost first.
std::vector<size_t> contiguous_axes(const Box& box, Stride stride) {
  std::vector<size_t> chain;
  for (int64_t bytes = box.unit;;) {
    const auto next = std::ranges::find(box.axes, bytes, stride);
    if (next == box.axes.end()) return chain;
    chain.push_back(next - box.axes.begin());
    bytes *= next->extent;
  }
}

int64_t box_bytes(const Box& box) {
  int64_t bytes = box.unit;
  for (const BoxAxis& axis : box.axes) bytes *= axis.piece;
  return bytes;
}

// Even pieces of about `most` that end on a line, or at least on a sector, where that costs little.
int64_t piece_of(const BoxAxis& axis, int64_t most, int64_t stride) {
  if (most >= axis.extent) return axis.extent;
  int64_t granule = kSectorBytes / std::gcd(stride, kSectorBytes);
  if (granule > most) granule = 1;
  if (const int64_t line = kLineBytes / std::gcd(stride, kLineBytes); 2 * line <= most)
    granule = line;
  return std::min(axis.extent,
                  round_up(even_piece(axis.extent, most / granule * granule), granule));
}

// The output's rows get their length, and the input's what is left.
void choose_pieces(Box& box, const BoxRequest& request) {
  const std::vector<size_t> out_chain = contiguous_axes(box, &Axis::out_stride);
  for (const size_t i : out_chain) {
    BoxAxis& axis = box.axes[i];
    const int64_t wanted = ceil_div(request.row_bytes, axis.out_stride);
    // A whole axis has no edges within it.
    axis.piece =
        piece_of(axis, 2 * axis.extent <= 3 * wanted ? axis.extent : wanted, axis.out_stride);
    if (axis.piece < axis.extent) break;
  }
  for (const Stride stride : {&Axis::in_stride, &Axis::out_stride}) {
    for (const size_t i : contiguous_axes(box, stride)) {
      BoxAxis& axis = box.axes[i];
      const int64_t room = request.bytes / (box_bytes(box) / axis.piece);
      if (room > axis.piece) {
        const int64_t least = std::min(axis.in_stride, axis.out_stride);
        axis.piece =
            std::max(axis.piece, piece_of(axis, 4 * axis.extent <= 5 * room ? axis.extent : room,
                                          axis.piece > 1 ? least : axis.*stride));
      }
      if (axis.piece < axis.extent) break;
    }
  }
  for (BoxAxis& axis : box.axes) axis.staged = axis.piece;
}

BoxRows rows_of(const Box& box, Stride stride, int64_t start_alignment) {
  BoxRows rows{.bytes = box.unit, .alignment = start_alignment};
  for (const size_t i : contiguous_axes(box, stride)) {
    const BoxAxis& axis = box.axes[i];
    if (axis.piece == 1 && !rows.along.empty()) break;
    rows.along.push_back(i);
    rows.bytes *= axis.staged;
    if (axis.piece < axis.extent) break;
  }
  for (size_t i = 0; i < box.axes.size(); ++i) {
    const BoxAxis& axis = box.axes[i];
    if (axis.piece < axis.extent)
      rows.alignment = common_alignment({rows.alignment, axis.piece * axis.*stride});
    if (axis.staged == 1 || std::ranges::count(rows.along, i) > 0) continue;
    rows.across.push_back(i);
    rows.count *= axis.staged;
    rows.alignment = common_alignment({rows.alignment, axis.*stride});
  }
  std::ranges::sort(rows.across, {}, [&](size_t i) { return box.axes[i].*stride; });
  return rows;
}

// False where the axis that ends the rows is too coarse for that.
bool add_overlap(Box& box) {
  BoxAxis& axis = box.axes[box.out.along.back()];
  const int64_t more = ceil_div(kSectorBytes - box.unit, axis.out_stride);
  if (axis.piece == axis.extent || 2 * more > axis.piece) return false;
  axis.staged = axis.piece + more;
  return true;
}

// `padding` is added to the pitch of the output rows' second axis, in vectors.
void lay_out(Box& box, int64_t padding) {
  // No two rows share a vector.
  const int64_t slack = kWidestVector - std::min(box.in.alignment, kWidestVector);
  for (const size_t i : box.in.along) box.axes[i].pitch = box.axes[i].in_stride;
  int64_t span = box.in.bytes;
  for (const size_t i : box.in.across) {
    BoxAxis& axis = box.axes[i];
    axis.pitch = span + slack + ((axis.in_stride - span - slack) & (kWidestVector - 1));
    if (box.out.along.size() > 1 && i == box.out.along[1]) axis.pitch += padding * kWidestVector;
    span += (axis.staged - 1) * axis.pitch;
  }
  box.in.columns = ceil_div(box.in.bytes + slack, kWidestVector);
  box.staged_bytes = round_up(span + slack, kLineBytes);
}

int64_t place_of(const Box& box, const std::vector<size_t>& axes, int64_t index) {
  int64_t place = 0;
  for (const size_t i : axes) {
    place += index % box.axes[i].staged * box.axes[i].pitch;
    index /= box.axes[i].staged;
  }
  return place;
}

using WarpLoad = std::vector<int64_t>;

// The places that a few warps read with one load.
std::vector<WarpLoad> sample_loads(const Box& box, int64_t strip, int64_t columns) {
  constexpr int64_t kSamples = 6;
  const int64_t lanes = box.vec / box.unit;
  const int64_t items = round_up(columns, strip) * box.out.count;
  std::vector<WarpLoad> loads(kSamples);
  for (int64_t sample = 0; sample < kSamples; ++sample) {
    const int64_t first = sample * ceil_div(items, kWarp) / kSamples * kWarp;
    for (int64_t item = first; item < std::min(items, first + kWarp); ++item) {
      const int64_t column = item / strip / box.out.count * strip + item % strip;
      int64_t row = item / strip % box.out.count;
      const int64_t place = place_of(box, box.out.across, row);
      int64_t offset = 0;
      for (const size_t i : box.out.across) {
        offset += row % box.axes[i].staged * box.axes[i].out_stride;
        row /= box.axes[i].staged;
      }
      const int64_t head = box.ragged ? (-offset & (box.align - 1)) / box.unit : 0;
      if (column < columns)
        loads[sample].push_back(
            place + place_of(box, box.out.along, head + column * lanes + 3 * sample % lanes));
    }
  }
  return loads;
}

// A load takes as many passes as its busiest bank has words.
double bank_passes(const std::vector<WarpLoad>& loads, int64_t swizzle) {
  int64_t passes = 0;
  for (WarpLoad words : loads) {
    for (int64_t& place : words)
      place = (swizzle > 0 ? place ^ (place >> swizzle & 0x70) : place) / kBankBytes;
    std::ranges::sort(words);
    std::array<int, kBanks> banks{};
    for (size_t i = 0; i < words.size(); ++i)
      banks[words[i] % kBanks] += i == 0 || words[i] != words[i - 1] ? 1 : 0;
    passes += std::ranges::max(banks);
  }
  return static_cast<double>(passes) / static_cast<double>(loads.size());
}

// Returns the cost, in passes through local memory for each 32 vectors.
double choose_strip(Box& box, bool may_swizzle) {
  constexpr double kPassesForAWarp = 12;
  constexpr double kPassesForAPieceOfRow = 2;
  constexpr double kPassesForASwizzle = 0.7;
  constexpr int64_t kLeastSwizzle = 3;
  const int64_t most_swizzle = may_swizzle ? 10 : 0;
  const auto lanes = static_cast<double>(box.vec) / static_cast<double>(box.unit);
  const bool overlaps = box.own_bytes() < box.out.bytes;
  const int64_t columns = std::max<int64_t>(
      1, (overlaps ? round_up(box.own_bytes(), box.align) : box.out.bytes) / box.vec);
  double least = INFINITY;
  for (const int64_t strip :
       {columns, kWarp, 2 * kLineBytes / box.vec, kLineBytes / box.vec, kLineBytes / 2 / box.vec}) {
    if (strip > columns || (strip != columns && box.out.count == 1)) continue;
    const std::vector<WarpLoad> loads = sample_loads(box, strip, columns);
    const double idle =
        static_cast<double>(round_up(columns, strip)) / static_cast<double>(columns);
    const double pieces = static_cast<double>(kWarp) / static_cast<double>(std::min(strip, kWarp));
    for (int64_t swizzle = 0; swizzle <= most_swizzle;
         swizzle = std::max(swizzle + 1, kLeastSwizzle)) {
      const double passes = bank_passes(loads, swizzle) + (swizzle > 0 ? kPassesForASwizzle : 0);
      const double cost =
          idle * (kPassesForAWarp + kPassesForAPieceOfRow * pieces + lanes * passes);
      if (cost >= least) continue;
      least = cost;
      box.strip = strip;
      box.swizzle = swizzle;
    }
  }
  box.out.columns = round_up(columns, box.strip);
  return least;
}

// By a swizzle, or by a padding, which costs no instruction.
Box spread_over_banks(Box box, const BoxRequest& request) {
  Box best = box;
  double least = choose_strip(best, request.may_swizzle);
  const bool has_pitch_to_pad =
      box.out.along.size() > 1 && std::ranges::count(box.in.across, box.out.along[1]) > 0;
  for (int64_t padding = 1; has_pitch_to_pad && padding < kLineBytes / kWidestVector; ++padding) {
    lay_out(box, padding);
    if (box.staged_bytes > request.local_budget) break;
    if (const double cost = choose_strip(box, false); cost < least) {
      least = cost;
      best = box;
    }
  }
  return best;
}

}  // namespace

int64_t Box::groups() const {
  int64_t groups = 1;
  for (const BoxAxis& axis : axes) groups *= ceil_div(axis.extent, axis.piece);
  return groups;
}

int64_t Box::own_bytes() const {
  const BoxAxis& last = axes[out.along.back()];
  return last.piece * last.out_stride;
}

std::optional<Box> choose_box(const Permutation& p, const BoxRequest& request) {
  Box box;
  box.unit = std::min(p.widest_unit(), request.vec);
  box.vec = request.vec;
  if (p.run > box.unit) box.axes.push_back({{p.run / box.unit, box.unit, box.unit}});
  for (auto axis = p.axes.rbegin(); axis != p.axes.rend(); ++axis) box.axes.push_back({*axis});
  if (std::ranges::any_of(box.axes, [](const Axis& axis) { return axis.in_stride < 0; }) ||
      contiguous_axes(box, &Axis::in_stride).empty() ||
      contiguous_axes(box, &Axis::out_stride).empty())
    return std::nullopt;

  choose_pieces(box, request);
  box.out = rows_of(box, &Axis::out_stride, p.out_alignment);
  const BoxAxis& last = box.axes[box.out.along.back()];
  const bool is_overlap_of_use = box.out.alignment < kSectorBytes;
  const bool overlaps = request.overlap && is_overlap_of_use && add_overlap(box);
  if (overlaps) box.out = rows_of(box, &Axis::out_stride, p.out_alignment);
  box.align = overlaps ? kSectorBytes : box.vec;
  box.ragged = box.out.alignment < box.align || box.out.bytes % box.vec != 0 ||
               last.extent * last.out_stride % box.vec != 0;
  box.in = rows_of(box, &Axis::in_stride, p.in_alignment);
  lay_out(box, 0);
  if (box.staged_bytes > request.local_budget || box.out.bytes / box.unit > kLongestRowUnits)
    return std::nullopt;
  return spread_over_banks(box, request);
}

}  // namespace lwstune::internal
