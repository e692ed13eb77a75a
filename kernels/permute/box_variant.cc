#include "kernels/permute/box_variant.h"

#include <algorithm>
#include <numeric>

#include "base/numbers.h"
#include "kernels/permute/box.h"

namespace lwstune::internal {
namespace {

// Longer runs are as fast without local memory.
constexpr int64_t kLongestBoxedRun = 256;
// It leaves room for five groups on the GPUs that have this much.
constexpr int64_t kLargestBox = 44 * kKiB;

std::string grid_list(const Box& box) {
  // Boxes that share a sector run at about the same time.
  std::vector<size_t> order(box.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    return i == box.out.along.back() ? 0 : i == box.in.along.back() ? 1 : 2;
  });
  std::string list;
  for (const size_t i : order) {
    const BoxAxis& axis = box.axes[i];
    list += fmt::format("PIECE({},{},{},{},{},{})", i, axis.extent, axis.piece, axis.staged,
                        axis.in_stride, axis.out_stride);
  }
  return list;
}

std::string row_list(const Box& box, const BoxRows& rows, int64_t Axis::*stride) {
  std::string list;
  for (const size_t i : rows.across) {
    const BoxAxis& axis = box.axes[i];
    const int64_t along = std::ranges::count(box.out.along, i) > 0 ? axis.out_stride : 0;
    list += fmt::format("ROW({},{},{},{},{})", i, axis.staged, axis.*stride, axis.pitch, along);
  }
  return list;
}

void define_output_row(const Box& box, Defines& defines) {
  std::string steps;
  int64_t first_step = box.out.bytes / box.unit;
  for (size_t i = 1; i < box.out.along.size(); ++i) {
    const BoxAxis& inner = box.axes[box.out.along[i - 1]];
    const BoxAxis& axis = box.axes[box.out.along[i]];
    const int64_t skip = axis.pitch - inner.staged * inner.pitch;
    if (skip == 0) continue;
    first_step = std::min(first_step, axis.out_stride / box.unit);
    steps += fmt::format("STEP({},{})", axis.out_stride / box.unit, skip);
  }
  const int64_t lanes = box.vec / box.unit;
  const bool is_one_stretch = first_step == box.out.bytes / box.unit;
  const int64_t grain = common_alignment({lanes, first_step, box.out.alignment / box.unit});
  defines.set("GRAIN", is_one_stretch ? lanes : grain);
  const size_t last = box.out.along.back();
  defines.set_text("ALONG", steps).set("FIRST_STEP", first_step);
  defines.set("PITCH", box.axes[box.out.along.front()].pitch);
  defines.set("OUT_LAST", static_cast<int64_t>(last))
      .set("OUT_INNER", box.axes[last].out_stride / box.unit);
  defines.set("OUT_UNITS", box.out.bytes / box.unit).set("OWN_UNITS", box.own_bytes() / box.unit);
  defines.set("OVERLAP", box.own_bytes() < box.out.bytes);
}

ClPlan box_plan(const Permutation& p, const Box& box) {
  Defines defines;
  defines.set("WIDE", needs_wide_indices(std::max(p.in_span, p.out_span)));
  defines.set("UNIT", box.unit).set("VEC", box.vec).set("AXES", std::ssize(box.axes));
  defines.set_text("GRID", grid_list(box)).set("STAGED_BYTES", box.staged_bytes);
  defines.set_text("IN_ROWS", row_list(box, box.in, &Axis::in_stride));
  defines.set_text("OUT_ROWS", row_list(box, box.out, &Axis::out_stride));
  defines.set("IN_ROW_COUNT", box.in.count).set("IN_COLUMNS", box.in.columns);
  defines.set("OUT_ROW_COUNT", box.out.count).set("OUT_COLUMNS", box.out.columns);
  defines.set("IN_LAST", static_cast<int64_t>(box.in.along.back()));
  defines.set("IN_INNER", box.axes[box.in.along.back()].in_stride);
  defines.set("IN_ALIGNED", box.in.alignment >= kWidestVector).set("SPAN", p.in_span);
  defines.set("RAGGED_END", common_alignment({p.in_alignment, p.in_span}) < kWidestVector);
  defines.set("RAGGED", box.ragged).set("ALIGN", box.ragged ? box.align : box.vec);
  defines.set("STRIP", box.strip).set("SWIZZLE", box.swizzle);
  define_output_row(box, defines);
  return {"box",
          {program_text({box_source()}), defines.options()},
          std::max(box.out.count * box.out.columns, box.in.count * box.in.columns),
          box.groups()};
}

}  // namespace

std::string_view box_source() {
  return
#include "kernels/permute/box.cl.inc"
      ;
}

std::optional<ClVariant> box_variant(const Permutation& p, const DeviceLimits& limits) {
  // An input that repeats its elements is served by the caches.
  if (p.run > kLongestBoxedRun || p.axes.empty() || p.in_span < p.bytes) return std::nullopt;
  const auto box_for =
      [p, budget = std::min(limits.local_bytes - kKiB, kLargestBox)](const Params& params) {
        return choose_box(p, {params.at("kib") * kKiB, params.at("row"), params.at("vec"),
                              params.at("overlap") != 0, params.at("swizzle") != 0, budget});
      };
  const auto plan = [p, box_for](const Params& params) {
    const std::optional<Box> box = box_for(params);
    return box ? std::optional(box_plan(p, *box)) : std::nullopt;
  };
  const std::vector<int64_t> kib{4, 8, 16, 32};
  const std::vector<int64_t> filling =
      between(kib, 1, std::clamp<int64_t>(p.bytes / kKiB / (4 * limits.compute_units), 4, 16));
  // A vector of more single bytes than a stretch has needs a division for each.
  const bool is_in_short_stretches = p.widest_unit() == 1 && p.axes.back().extent > 4 &&
                                     (p.run > 1 ? p.run : p.axes.back().extent) < kWidestVector;
  for (auto size = filling.rbegin(); size != filling.rend(); ++size) {
    const Params preferred{{"kib", *size},
                           {"row", 256},
                           {"vec", is_in_short_stretches ? 8 : 16},
                           {"overlap", 1},
                           {"swizzle", 1}};
    if (const std::optional<ClPlan> fitting = plan(preferred)) {
      return ClVariant{{"box", preferred, local_size_for(fitting->work_items, limits)},
                       {{"kib", kib},
                        {"row", {128, 256, 512}},
                        {"vec", {8, 16}},
                        {"overlap", {0, 1}},
                        {"swizzle", {0, 1}}},
                       plan};
    }
  }
  return std::nullopt;
}

}  // namespace lwstune::internal
