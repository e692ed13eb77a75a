#include "kernels/im2col/tiling.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/numbers.h"
#include "kernels/opencl/plan.h"

namespace lwstune::internal {
namespace {

// Bounds the code that a work item's unrolled steps make.
constexpr int64_t kMostUnrolledLoads = 64;

int64_t pixel_length(const Im2ColGeometry& g) { return g.nhwc ? g.channels : 1; }
int64_t planes(const Im2ColGeometry& g, const Tiling& t) { return g.nhwc ? 1 : t.channels; }
int64_t bank_elements(const Im2ColGeometry& g) { return ceil_div(kBankBytes, g.size); }

int64_t share_length(const Im2ColGeometry& g, const Tiling& t) {
  return t.channels * g.y.kernel * g.x.kernel + (g.bias ? 1 : 0);
}

bool lines_are_contiguous(const Im2ColGeometry& g) {
  return g.in_stride.w == pixel_length(g) && (!g.nhwc || g.in_stride.c == 1) &&
         g.out_column_stride == 1;
}

int64_t stage_bytes(const Im2ColGeometry& g) {
  const int64_t elements = common_alignment(
      {g.x.in * pixel_length(g), g.in_stride.n, g.in_stride.h, g.nhwc ? 0 : g.in_stride.c});
  return common_alignment({elements * g.size, g.in_alignment, std::max(kBankBytes, g.size)});
}

// Shares that are whole sectors keep neighbouring groups from writing parts of the same one.
int64_t tile_channels(const Im2ColGeometry& g, int64_t segment_bytes) {
  if (g.nhwc) return g.channels;
  const int64_t channel_bytes = g.y.kernel * g.x.kernel * g.size;
  const int64_t granule = kSectorBytes / std::gcd(channel_bytes, kSectorBytes);
  const int64_t least = round_up(ceil_div(segment_bytes, channel_bytes), granule);
  return std::min(g.channels, round_up(even_piece(g.channels, least), granule));
}

void lay_out_patch(const Im2ColGeometry& g, Tiling& t) {
  const int64_t per_word = t.stage / g.size;
  const bool same_skew =
      t.width == g.x.out || t.width * g.x.stride * pixel_length(g) % per_word == 0;
  const int64_t skew = same_skew ? (-g.x.pad * pixel_length(g)) & (per_word - 1) : per_word - 1;
  t.lines = (g.y.cover(t.rows) - 1) / t.line_step + 1;
  t.bands = g.y.kernel * t.rows < t.lines;
  if (t.bands) t.lines = g.y.kernel * t.rows;
  const int64_t line = g.x.cover(t.width) * pixel_length(g);
  t.line_words = t.unaligned ? 2 * ceil_div(line, 2 * per_word) : ceil_div(line + skew, per_word);
  t.line_pitch = round_up(t.line_words * per_word, bank_elements(g));
  t.plane_pitch = t.lines * t.line_pitch;
}

int64_t patch_bytes(const Im2ColGeometry& g, const Tiling& t) {
  return planes(g, t) * t.plane_pitch * g.size;
}

// Of the tiles with at most `positions` positions, the one that moves the fewest bytes in all.
std::optional<Tiling> cheapest_shape(const Im2ColGeometry& g, Tiling t, int64_t positions,
                                     int64_t budget) {
  constexpr int64_t kGroupCostInBytes = 2048;
  std::optional<Tiling> best;
  double best_cost = 0;
  for (int64_t most = std::min(positions, g.x.out); most >= 1; most = t.width * 3 / 4) {
    t.width = even_piece(g.x.out, most);
    for (int64_t rows = std::min(g.y.out, positions / t.width); rows >= 1; rows = t.rows * 3 / 4) {
      t.rows = even_piece(g.y.out, rows);
      lay_out_patch(g, t);
      if (patch_bytes(g, t) > budget) continue;
      const int64_t per_group = patch_bytes(g, t) + planes(g, t) * t.lines * kSectorBytes +
                                t.rows * 8 * kSectorBytes + kGroupCostInBytes;
      const int64_t groups = ceil_div(g.x.out, t.width) * ceil_div(g.y.out, t.rows);
      const double cost = static_cast<double>(per_group) * static_cast<double>(groups);
      if (!best || cost < best_cost) {
        best = t;
        best_cost = cost;
      }
      break;
    }
  }
  return best;
}

// Short steps let a work item reuse its offsets more often; long ones give more work items a share.
// The cost counts instructions.
void choose_steps(const Im2ColGeometry& g, int64_t vec, Tiling& t) {
  const int64_t lanes = vec / g.size;
  const auto period = [&](int64_t elements) {
    return t.align / common_alignment({elements * g.size, t.align});
  };
  const int64_t x_period = period(g.out_row_stride);
  const int64_t y_period = period(g.out_row_stride * g.x.out);
  Tiling trial = t;
  int64_t best_cost = INT64_MAX;
  for (int64_t y = y_period; y < t.rows + y_period; y += y_period) {
    for (int64_t x = x_period; x < t.width + x_period; x += x_period) {
      trial.y_step = std::min(y, t.rows);
      trial.x_step = std::min(x, t.width);
      const int64_t steps = ceil_div(t.width, trial.x_step);
      if (steps * lanes > kMostUnrolledLoads) continue;
      const int64_t length = share_length(g, t) * (t.whole ? trial.x_step : 1);
      trial.columns = round_up(ceil_div(length, lanes), t.align / vec);
      const int64_t per_item =
          20 + 10 * lanes + ceil_div(t.rows, trial.y_step) * (6 + lanes + steps * (2 * lanes + 2));
      const int64_t cost = round_up(trial.work_items(), kUsualGroupSize) * per_item;
      if (cost < best_cost) {
        best_cost = cost;
        t = trial;
      }
      if (trial.work_items() > 8 * kUsualGroupSize) break;
    }
  }
}

// As choose_steps(), for a tile that is one segment.
void choose_flat_step(const Im2ColGeometry& g, int64_t vec, Tiling& t) {
  const int64_t lanes = vec / g.size;
  const int64_t period = t.align / common_alignment({g.row_length() * g.size, t.align});
  const int64_t positions = t.rows * t.width;
  int64_t best_cost = INT64_MAX;
  t.y_step = 1;
  for (int64_t x = period; x < positions + period; x += period) {
    const int64_t columns = x * g.row_length() / lanes;
    const int64_t per_item = 20 + 10 * lanes + ceil_div(positions, x) * (3 * lanes + 14);
    if (const int64_t cost = round_up(columns, kUsualGroupSize) * per_item; cost < best_cost) {
      best_cost = cost;
      t.x_step = x;
      t.columns = columns;
    }
    if (columns > 8 * kUsualGroupSize) break;
  }
}

struct BankWord {
  int64_t plane, line, word;
  auto operator<=>(const BankWord&) const = default;
};

// The words of local memory that each of a few warps reads with one load.
std::vector<std::set<BankWord>> sample_loads(const Im2ColGeometry& g, const Tiling& t,
                                             int64_t lanes) {
  const int64_t length = share_length(g, t);
  const int64_t pixel = pixel_length(g);
  std::vector<std::set<BankWord>> loads(8);
  for (int64_t warp = 0; warp < std::ssize(loads); ++warp) {
    for (int64_t item = 0; item < kBanks; ++item) {
      const int64_t e = (warp * kBanks + item) * lanes + warp % lanes;
      const int64_t line = e % length / (g.x.kernel * pixel);
      const int64_t along = e % length % (g.x.kernel * pixel);
      const int64_t x = e / length * g.x.stride + along / pixel * g.x.dilation;
      loads[warp].insert({line / g.y.kernel,
                          line % g.y.kernel * (t.bands ? t.rows : g.y.dilation / t.line_step),
                          (x * pixel + along % pixel) * g.size / kBankBytes});
    }
  }
  return loads;
}

// A load takes as many passes as its busiest bank has words.
int64_t bank_passes(const std::vector<std::set<BankWord>>& loads, int64_t size, const Tiling& t) {
  const int64_t line_words = t.line_pitch * size / kBankBytes;
  const int64_t plane_words = t.plane_pitch * size / kBankBytes;
  int64_t passes = 0;
  for (const std::set<BankWord>& load : loads) {
    std::array<int, kBanks> words{};
    for (const auto& [plane, line, word] : load) {
      ++words[(plane * plane_words + line * line_words + word) % kBanks];
    }
    passes += std::ranges::max(words);
  }
  return passes;
}

// Pads lines and planes so that a warp's loads spread over the banks.
void spread_over_banks(const Im2ColGeometry& g, const TileRequest& request, Tiling& t) {
  const auto loads = sample_loads(g, t, request.vec / g.size);
  const int64_t room = std::min(request.local_budget, patch_bytes(g, t) * 3 / 2);
  const int64_t least_line = t.line_pitch;
  Tiling trial = t;
  std::pair best{bank_passes(loads, g.size, t), patch_bytes(g, t)};
  for (int64_t line_pad = 0; line_pad < (g.nhwc ? kBanks : 8); ++line_pad) {
    for (int64_t plane_pad = 0; plane_pad < (g.nhwc ? 1 : kBanks); ++plane_pad) {
      trial.line_pitch = least_line + line_pad * bank_elements(g);
      trial.plane_pitch = t.lines * trial.line_pitch + plane_pad * bank_elements(g);
      if (patch_bytes(g, trial) > room) break;
      const std::pair score{bank_passes(loads, g.size, trial), patch_bytes(g, trial)};
      if (score < best) {
        best = score;
        t = trial;
      }
    }
  }
}

// Keeps every product in the planner and the kernel small; larger windows never fit anyway.
bool is_modest(const Im2ColGeometry& g) {
  constexpr int64_t kLimit = 4096;
  return std::max({g.y.reach(), g.x.reach(), g.y.stride, g.x.stride, pixel_length(g)}) <= kLimit;
}

}  // namespace

std::optional<Tiling> choose_tiling(const Im2ColGeometry& g, const TileRequest& request) {
  if (!lines_are_contiguous(g) || !is_modest(g)) return std::nullopt;
  Tiling base;
  base.channels = tile_channels(g, request.segment_bytes);
  base.whole = base.channels == g.channels && g.out_row_stride == g.row_length();
  base.unaligned = stage_bytes(g) < kBankBytes;
  base.stage = std::max(stage_bytes(g), kBankBytes);
  base.line_step = g.y.kernel == 1 ? g.y.stride : std::gcd(g.y.stride, g.y.dilation);
  const int64_t positions =
      std::max<int64_t>(1, request.out_bytes / share_length(g, base) / g.size);
  std::optional<Tiling> t = cheapest_shape(g, base, positions, request.local_budget);
  if (!t) return std::nullopt;

  const int64_t segment_starts = t->whole
                                     ? common_alignment({g.x.out, t->width}) * g.row_length()
                                     : common_alignment({g.out_row_stride, g.row_length(),
                                                         t->channels * g.y.kernel * g.x.kernel});
  const int64_t aligned_to = common_alignment(
      {segment_starts * g.size, g.out_image_stride * g.size, g.out_alignment, kSectorBytes});
  t->align = std::max(request.align, request.vec);
  t->ragged = aligned_to < t->align;
  // A vector then has parts of at most two positions.
  t->flat = t->ragged && t->whole && t->width == g.x.out && g.row_length() * g.size >= request.vec;
  (t->flat ? choose_flat_step : choose_steps)(g, request.vec, *t);
  spread_over_banks(g, request, *t);

  // SMALL_DIV must be exact for every segment element and staged word.
  const int64_t longest =
      std::max(t->columns * request.vec, (t->flat ? t->rows : 1) * t->width * share_length(g, *t)) +
      64;
  const int64_t words = planes(g, *t) * t->lines * t->line_words;
  constexpr int64_t kExactBelow = int64_t{1} << 32;
  if (longest * std::max(share_length(g, *t), t->width) >= kExactBelow ||
      (words + 65536) * words >= kExactBelow) {
    return std::nullopt;
  }
  return t;
}

}  // namespace lwstune::internal
