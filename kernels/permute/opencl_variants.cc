#include "kernels/permute/opencl_variants.h"

#include <algorithm>
#include <numeric>

#include "base/numbers.h"
#include "kernels/opencl/indexed.h"
#include "kernels/permute/box_variant.h"

namespace lwstune::internal {
namespace {

constexpr std::string_view kAxes =
#include "kernels/permute/axes.cl.inc"
    ;
constexpr std::string_view kSplice =
#include "kernels/permute/splice.cl.inc"
    ;
constexpr std::string_view kTile =
#include "kernels/permute/tile.cl.inc"
    ;

Defines axis_defines(const Permutation& p, int64_t unit) {
  std::vector<Axis> slots{{p.run / unit, unit, unit}};
  slots.insert(slots.end(), p.axes.rbegin(), p.axes.rend());
  // The outermost axis takes the last slot, which needs no remainder.
  slots.insert(slots.end() - 1, Permutation::kMaxAxes + 1 - slots.size(), Axis{1, 0, 0});
  Defines defines;
  for (size_t i = 0; i < slots.size(); ++i) {
    defines.set(fmt::format("E{}", i), slots[i].extent)
        .set(fmt::format("I{}", i), slots[i].in_stride / unit)
        .set(fmt::format("O{}", i), slots[i].out_stride / unit);
  }
  return defines.set("ORIGIN", p.origin / unit)
      .set("OUT_DENSE", p.out_dense)
      .set("WIDE", needs_wide_indices(std::max(p.in_span, p.out_span)));
}

std::optional<ClVariant> splice_variant(const Permutation& p, const DeviceLimits& limits) {
  if (!p.out_dense || p.run < kWidestVector || p.out_alignment < kWidestVector) return std::nullopt;
  return ClVariant{
      {"splice", {{"items", 1}}, local_size_for(kUsualGroupSize, limits)},
      {{"items", {1, 2, 4}}},
      [p](const Params& params) {
        const int64_t items = params.at("items");
        Defines defines = axis_defines(p, 1);
        defines.set("UNIT", 1).set("VEC", kWidestVector).set("ITEMS", items).set("RUN", p.run);
        defines.set("GRAIN", p.widest_unit()).set("TOTAL", p.bytes).set("SPAN", p.in_span);
        return ClPlan{"splice",
                      {program_text({kAxes, kSplice}), defines.options()},
                      ceil_div(p.bytes, kWidestVector * items)};
      }};
}

std::optional<ClPlan> tile_plan(const Permutation& p, int64_t budget, const Params& params) {
  const int64_t vec = params.at("vec");
  const int64_t items = params.at("items");
  int64_t least_step = std::lcm(p.period(), kSectorBytes);
  if (least_step > budget) least_step = std::lcm(p.period(), kWidestVector);
  const int64_t step = std::max<int64_t>(1, kUsualGroupSize * vec / least_step) * least_step;
  if (step * items > budget) return std::nullopt;
  const int64_t unit = std::min(p.widest_unit(), vec);
  Defines defines = axis_defines(p, unit);
  defines.set("UNIT", unit).set("VEC", vec).set("ITEMS", items).set("STEP", step);
  defines.set("TOTAL", p.bytes);
  return ClPlan{"tile",
                {program_text({kAxes, kTile}), defines.options()},
                step / vec,
                ceil_div(p.bytes, step * items)};
}

std::optional<ClVariant> tile_variant(const Permutation& p, const DeviceLimits& limits) {
  if (p.period() == 0 || std::min(p.in_alignment, p.out_alignment) < kWidestVector) {
    return std::nullopt;
  }
  const auto plan = [p, budget = tile_budget(limits)](const Params& params) {
    return tile_plan(p, budget, params);
  };
  const std::vector<int64_t> items{1, 2, 4, 8, 16};
  const int64_t vec = std::clamp<int64_t>(4 * p.widest_unit(), 4, kWidestVector);
  const int64_t most = items_that_fill(between(items, 1, 32 / vec), p.bytes / vec, limits);
  for (int64_t count = most; count >= 1; count /= 2) {
    const Params preferred{{"vec", vec}, {"items", count}};
    if (const std::optional<ClPlan> fitting = plan(preferred)) {
      return ClVariant{{"tile", preferred, local_size_for(fitting->work_items, limits)},
                       {{"vec", {4, 8, 16}}, {"items", items}},
                       plan};
    }
  }
  return std::nullopt;
}

}  // namespace

ClSpace permute_cl_space(const Permutation& permutation, const DeviceLimits& limits) {
  const int64_t unit = permutation.widest_unit();
  const IndexedOp indexed{kAxes,
                          [permutation](int64_t size) { return axis_defines(permutation, size); },
                          permutation.bytes,
                          1,
                          unit,
                          permutation.out_dense,
                          permutation.out_alignment};
  ClSpace space;
  if (auto splice = splice_variant(permutation, limits)) space.push_back(*std::move(splice));
  if (auto tile = tile_variant(permutation, limits)) space.push_back(*std::move(tile));
  if (auto gather = gather_variant(indexed, limits)) space.push_back(*std::move(gather));
  // The others exist to make up for narrow units, and only a GPU gains from them as a rule.
  const bool direct_first = unit >= 8 || (unit == 4 && permutation.run >= 32) || !limits.gpu;
  space.insert(direct_first ? space.begin() : space.end(), direct_variant(indexed, limits));
  if (auto box = box_variant(permutation, limits)) {
    // A tile is better only while a period is short enough for its offsets to be reused.
    const bool has_good_tile =
        space[0].preferred.variant == "tile" &&
        plan_for(space, space[0].preferred).work_items <= 2 * kUsualGroupSize;
    const bool box_first = limits.gpu && permutation.run < 2 * kSectorBytes && !has_good_tile;
    space.insert(box_first ? space.begin() : space.end(), *std::move(box));
  }
  return space;
}

std::string permute_cl_source() {
  return indexed_source().append(kAxes).append(kSplice).append(kTile).append(box_source());
}

}  // namespace lwstune::internal
