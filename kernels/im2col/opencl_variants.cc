#include "kernels/im2col/opencl_variants.h"

#include <algorithm>

#include "base/numbers.h"
#include "kernels/im2col/tiling.h"
#include "kernels/opencl/indexed.h"

namespace lwstune::internal {
namespace {

constexpr std::string_view kWindow =
#include "kernels/im2col/window.cl.inc"
    ;
constexpr std::string_view kTile =
#include "kernels/im2col/tile.cl.inc"
    ;

// Segments that are not aligned pay for both of their ends, so they should be long.
constexpr int64_t kLongSegment = 512;
// A tile that has room to reuse its offsets whatever the alignment.
constexpr int64_t kRoomyKib = 32;
// In elements.
constexpr int64_t kLongRow = 200;

bool are_rows_aligned(const Im2ColGeometry& g) {
  return common_alignment({g.out_row_stride * g.size, g.out_alignment}) >= kSectorBytes;
}

int64_t widest_unit(const Im2ColGeometry& g) {
  if (!g.nhwc || g.bias || g.in_stride.c != 1 || g.out_column_stride != 1) return g.size;
  const int64_t elements = common_alignment({g.channels, g.in_stride.n, g.in_stride.h,
                                             g.in_stride.w, g.out_image_stride, g.out_row_stride});
  return common_alignment({elements * g.size, g.in_alignment, g.out_alignment, kWidestVector});
}

Defines window_defines(const Im2ColGeometry& g, int64_t unit) {
  const int64_t per_unit = unit / g.size;
  // Coordinates in the padding count too, since they are compared after wrapping round.
  const int64_t padded_line = (g.x.cover(g.x.out) + g.x.pad) * (g.nhwc ? g.channels : 1);
  const bool wide =
      needs_wide_indices(std::max({g.in_span, g.out_span, g.y.cover(g.y.out), padded_line}));
  Defines defines;
  defines.set("WIDE", wide).set("NHWC", g.nhwc).set("C", g.channels / per_unit);
  defines.set("H", g.y.in).set("W", g.x.in).set("OH", g.y.out).set("OW", g.x.out);
  defines.set("KH", g.y.kernel).set("SH", g.y.stride).set("DH", g.y.dilation).set("PT", g.y.pad);
  defines.set("KW", g.x.kernel).set("SW", g.x.stride).set("DW", g.x.dilation).set("PL", g.x.pad);
  defines.set("IN_N", g.in_stride.n / per_unit).set("IN_C", g.in_stride.c);
  defines.set("IN_H", g.in_stride.h / per_unit).set("IN_W", g.in_stride.w / per_unit);
  defines.set("OUT_N", g.out_image_stride / per_unit).set("OUT_ROW", g.out_row_stride / per_unit);
  defines.set("OUT_COLUMN", g.out_column_stride).set("OUT_DENSE", g.out_dense);
  defines.set("PAD_BYTE", g.pad_byte).set("BIAS", g.bias).set("ONE", static_cast<int64_t>(g.one));
  // For without_int64().
  if (unit == 8) {
    defines.set("ONE_LOW", static_cast<int32_t>(g.one));
    defines.set("ONE_HIGH", static_cast<int32_t>(g.one >> 32));
  }
  return defines;
}

std::optional<Tiling> tiling_for(const Im2ColGeometry& g, int64_t budget, const Params& params) {
  return choose_tiling(g, {params.at("kib") * kKiB, params.at("segment"), params.at("vec"),
                           params.at("align"), budget});
}

std::optional<ClPlan> tile_plan(const Im2ColGeometry& g, int64_t budget, const Params& params) {
  const int64_t vec = params.at("vec");
  const std::optional<Tiling> t = tiling_for(g, budget, params);
  if (!t) return std::nullopt;
  Defines defines = window_defines(g, g.size);
  defines.set("UNIT", g.size).set("VEC", vec).set("ALIGN", t->align);
  defines.set("TC", t->channels).set("TX", t->width).set("TY", t->rows);
  defines.set("WHOLE", t->whole).set("RAGGED", t->ragged).set("STAGE", t->stage);
  defines.set("FLAT", t->flat).set("UNALIGNED", t->unaligned).set("BANDS", t->bands);
  const auto is_padded = [](const Slide& slide) {
    return slide.pad > 0 || slide.cover(slide.out) > slide.in;
  };
  defines.set("IN_SPAN", g.in_span).set("IN_WORD_ALIGNED", g.in_alignment >= 4);
  defines.set("PADDED", is_padded(g.y) || is_padded(g.x));
  defines.set("LINE_STEP", t->line_step).set("LINES", t->lines).set("LINE_WORDS", t->line_words);
  defines.set("LINE_PITCH", t->line_pitch).set("PLANE_PITCH", t->plane_pitch);
  defines.set("X_STEP", t->x_step).set("Y_STEP", t->y_step).set("COLUMNS", t->columns);
  const int64_t groups = g.batch * ceil_div(g.y.out, t->rows) * ceil_div(g.x.out, t->width) *
                         ceil_div(g.channels, t->channels);
  return ClPlan{
      "tile", {program_text({kWindow, kTile}), defines.options()}, t->work_items(), groups};
}

std::optional<ClVariant> tile_variant(const Im2ColGeometry& g, const DeviceLimits& limits) {
  const auto plan = [g, budget = tile_budget(limits)](const Params& params) {
    return tile_plan(g, budget, params);
  };
  std::vector<int64_t> kib{4, 8, 16, 32, 64};
  // On a small tensor it could only lengthen the search.
  if (g.out_bytes() / (128 * kKiB) >= 4 * limits.compute_units) kib.push_back(128);
  const bool rows_aligned = are_rows_aligned(g);
  // Single bytes are bound by instructions, so they need the most reuse of each offset.
  const bool bytes = g.size == 1;
  const std::vector<int64_t> filling =
      between(kib, 1,
              std::min<int64_t>(bytes || !rows_aligned ? kRoomyKib : 16,
                                g.out_bytes() / kKiB / (4 * limits.compute_units)));
  const int64_t tile_kib = filling.empty() ? kib.front() : filling.back();
  Params preferred{{"kib", tile_kib},
                   {"segment", rows_aligned ? 128 : kLongSegment},
                   {"vec", 8},
                   {"align", kSectorBytes}};
  if (const std::optional<Tiling> t = tiling_for(g, tile_budget(limits), preferred)) {
    if (bytes && tile_kib >= kRoomyKib && !t->unaligned && !t->flat) preferred["vec"] = 16;
    if (t->flat && !bytes) preferred["kib"] = std::min<int64_t>(tile_kib, 16);
    // Long rows would return to a sector's start too seldom for their offsets to be reused.
    if (t->flat && !rows_aligned && g.row_length() > kLongRow) preferred["align"] = 16;
  }
  const std::optional<ClPlan> fitting = plan(preferred);
  if (!fitting) return std::nullopt;
  return ClVariant{{"tile", preferred, local_size_for(fitting->work_items, limits)},
                   {{"kib", kib},
                    {"segment", {128, 512, 2048}},
                    {"vec", between({4, 8, 16}, g.size, kWidestVector)},
                    {"align", between({16, kSectorBytes}, rows_aligned ? kSectorBytes : 0, 32)}},
                   plan};
}

}  // namespace

ClSpace im2col_cl_space(const Im2ColGeometry& g, const DeviceLimits& limits) {
  const int64_t unit = widest_unit(g);
  const IndexedOp indexed{kWindow,        [g](int64_t size) { return window_defines(g, size); },
                          g.out_bytes(),  g.size,
                          unit,           g.out_dense,
                          g.out_alignment};
  ClSpace space;
  if (auto tile = tile_variant(g, limits)) space.push_back(*std::move(tile));
  if (auto gather = gather_variant(indexed, limits)) {
    // With one position to an image, a tile has nothing to reuse.
    space.insert(g.y.out * g.x.out == 1 ? space.begin() : space.end(), *std::move(gather));
  }
  space.insert(unit == kWidestVector ? space.begin() : space.end(),
               direct_variant(indexed, limits));
  return space;
}

bool is_ill_fitting_tile(const Im2ColGeometry& g, const LaunchConfig& config) {
  const auto param = [&](const char* name) {
    const auto found = config.params.find(name);
    return found == config.params.end() ? 0 : found->second;
  };
  const int64_t kib = param("kib"), segment = param("segment");
  if (config.variant != "tile" || kib < 1 || kib > 128 || segment < 1 || segment > kMiB)
    return false;
  const auto t =
      choose_tiling(g, {kib * kKiB, segment, kWidestVector, kSectorBytes, kRoomyKib * kKiB});
  if (!t) return false;
  const bool small = kib < kRoomyKib;
  if (t->ragged) return small || (!t->whole && segment < kLongSegment);
  // Awkward extents cut a small tile down further, until a group has too little to do.
  const int64_t tiles =
      ceil_div(g.x.out, t->width) * ceil_div(g.y.out, t->rows) * ceil_div(g.channels, t->channels);
  return small && 8 * g.out_bytes() / (g.batch * tiles) < 7 * kib * kKiB;
}

std::string im2col_cl_source() { return indexed_source().append(kWindow).append(kTile); }

}  // namespace lwstune::internal
