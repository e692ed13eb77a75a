#include "kernels/opencl/indexed.h"

#include <algorithm>

#include "base/numbers.h"

namespace lwstune::internal {
namespace {

constexpr std::string_view kDirect =
#include "kernels/opencl/direct.cl.inc"
    ;
constexpr std::string_view kGather =
#include "kernels/opencl/gather.cl.inc"
    ;

// More loads than this in one work item cost registers and compile time, and hide no more latency.
constexpr int64_t kMostLoads = 32;

ClPlan indexed_plan(const IndexedOp& op, const char* kernel, std::string_view source, int64_t unit,
                    int64_t vec, int64_t items) {
  Defines defines = op.defines(unit);
  defines.set("UNIT", unit).set("VEC", vec).set("ITEMS", items).set("UNITS", op.out_bytes / unit);
  return {kernel,
          {program_text({op.source, source}), defines.options()},
          ceil_div(op.out_bytes, vec * items)};
}

}  // namespace

int64_t items_that_fill(const std::vector<int64_t>& choices, int64_t items,
                        const DeviceLimits& limits) {
  const int64_t resident = limits.compute_units * 8 * kUsualGroupSize;
  const std::vector<int64_t> filling = between(choices, 1, items / resident);
  return filling.empty() ? choices.front() : filling.back();
}

ClVariant direct_variant(const IndexedOp& op, const DeviceLimits& limits) {
  const int64_t widest = op.widest_unit;
  const std::vector<int64_t> items{1, 2, 4, 8};
  const int64_t preferred_items =
      items_that_fill(between(items, 1, 32 / widest), op.out_bytes / widest, limits);
  return {{"direct",
           {{"vec", widest}, {"items", preferred_items}},
           local_size_for(kUsualGroupSize, limits)},
          {{"vec",
            between({1, 2, 4, 8, 16}, std::clamp<int64_t>(4, op.narrowest_unit, widest), widest)},
           {"items", items}},
          [op](const Params& params) {
            const int64_t vec = params.at("vec");
            return indexed_plan(op, "direct", kDirect, vec, vec, params.at("items"));
          }};
}

std::optional<ClVariant> gather_variant(const IndexedOp& op, const DeviceLimits& limits) {
  const int64_t unit = std::min(op.widest_unit, kWidestVector / 2);
  const std::vector<int64_t> vecs = between({4, 8, 16}, 2 * unit, op.out_alignment);
  if (!op.out_dense || vecs.empty()) return std::nullopt;
  const int64_t preferred_vec = between(vecs, 1, 4 * unit).back();
  const std::vector<int64_t> items{1, 2, 4, 8};
  const int64_t preferred_items =
      items_that_fill(between(items, 1, 16 / preferred_vec), op.out_bytes / preferred_vec, limits);
  return ClVariant{{"gather",
                    {{"vec", preferred_vec}, {"items", preferred_items}},
                    local_size_for(kUsualGroupSize, limits)},
                   {{"vec", vecs}, {"items", items}},
                   [op, unit](const Params& params) -> std::optional<ClPlan> {
                     const int64_t vec = params.at("vec");
                     const int64_t count = params.at("items");
                     if (vec / unit * count > kMostLoads) return std::nullopt;
                     return indexed_plan(op, "gather", kGather, unit, vec, count);
                   }};
}

std::string indexed_source() { return program_text({kDirect, kGather}); }

}  // namespace lwstune::internal
