#include "kernels/im2col/cached_variants.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/im2col/cached_simd.h"
#include "kernels/op/elements.h"

namespace lwstune::internal {
namespace {

// The tables grow with these.
constexpr int64_t kLongestLine = 4096;
constexpr int64_t kLongestPaddingRow = 256 * kKiB;
constexpr int64_t kMostColumnRows = 16 * kKiB;
// It lies on the stack.
constexpr int64_t kLargestPaddedImage = 32 * kKiB;

template <class Tables, class Kernel>
CpuPlan plan_by_lines(Tables tables, Kernel kernel) {
  const Im2ColGeometry g = tables.g;
  return plan_of_tables(g.batch * g.y.out, g.x.out * g.taps() * g.size, std::move(tables), kernel);
}

int64_t pixel_bytes(const Im2ColGeometry& g) { return (g.nhwc ? g.channels : 1) * g.size; }

int64_t row_offset(const Im2ColGeometry& g, int64_t channel, int64_t tap) {
  return g.size * (channel * g.in_stride.c + tap * g.y.dilation * g.in_stride.h);
}

bool has_slices(const Im2ColGeometry& g) {
  return g.x.dilation == 1 && g.in_stride.w * g.size == pixel_bytes(g) &&
         (!g.nhwc || g.in_stride.c == 1) && g.slices() <= WindowSlices::kMostSlices &&
         g.x.kernel * pixel_bytes(g) >= 5 &&
         std::max(g.x.in, g.x.kernel) * pixel_bytes(g) <= kLongestPaddingRow;
}

CpuPlan slices_plan(const Im2ColGeometry& g) {
  WindowSlices slices{g, pixel_bytes(g)};
  for (int64_t i = 0; i < g.slices(); ++i) {
    const int64_t tap = i % g.y.kernel;
    slices.rows.push_back({row_offset(g, i / g.y.kernel, tap), tap});
  }
  slices.padding.assign(std::max(g.x.in, g.x.kernel) * slices.pixel + 64, g.pad_byte);
  const SliceKernel kernel = slice_kernel(g.x.kernel * slices.pixel);
  return plan_by_lines(std::move(slices), kernel);
}

// Of one NHWC image that has its padding written round it, and room for the moves to spill.
Im2ColGeometry padded_geometry(Im2ColGeometry g) {
  for (Slide* slide : {&g.y, &g.x}) {
    slide->in = slide->cover(slide->out);
    slide->pad = 0;
  }
  g.batch = 1;
  g.in_stride.h = g.x.in * g.channels;
  g.in_span = g.y.in * g.x.in * pixel_bytes(g) + 64;
  return g;
}

// Most windows of a small image overlap the padding. In a padded copy, none does.
CpuPlan padded_plan(const Im2ColGeometry& g) {
  const Im2ColGeometry padded = padded_geometry(g);
  const int64_t pitch = padded.in_stride.h * g.size;
  const int64_t corner = g.y.pad * pitch + g.x.pad * pixel_bytes(g);
  const int64_t row_bytes = std::min(g.x.in, padded.x.in - g.x.pad) * pixel_bytes(g);
  const int64_t rows = row_bytes > 0 ? std::min(g.y.in, padded.y.in - g.y.pad) : 0;
  CpuPlan plan = slices_plan(padded);
  plan.units *= g.batch;
  plan.run = [=, image_bytes = g.y.out * plan.unit_bytes, write_lines = std::move(plan.run)](
                 const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
    alignas(64) std::array<uint8_t, kLargestPaddedImage> copy;
    std::memset(copy.data(), g.pad_byte, padded.in_span);
    for (int64_t image = begin / g.y.out; image * g.y.out < end; ++image) {
      for (int64_t row = 0; row < rows; ++row) {
        std::memcpy(&copy[corner + row * pitch],
                    in + g.size * offset_of(g.in_stride, image, 0, row, 0), row_bytes);
      }
      const int64_t first = image * g.y.out;
      write_lines(copy.data(), out + image * image_bytes, std::max(begin, first) - first,
                  std::min(end - first, g.y.out));
    }
  };
  return plan;
}

// A window at an edge takes several moves for each slice, which matters if they are short.
bool has_costly_edges(const Im2ColGeometry& g) {
  const auto [first, last] = g.x.inner_positions();
  return pixel_bytes(g) < 64 && 8 * (last - first) < 7 * g.x.out;
}

bool has_columns(const Im2ColGeometry& g) {
  const auto sees_image = [&](int64_t y) {
    return g.y.inner_taps(y).first < g.y.inner_taps(y).second;
  };
  const int64_t image_bytes = ((g.channels - 1) * g.in_stride.c +
                               std::min(g.y.reach(), g.y.in) * g.in_stride.h - g.in_stride.h) *
                              g.size;
  const int64_t overhang = g.x.source(g.x.out - 1, g.x.kernel) - g.x.in;
  if (g.nhwc || g.in_stride.w != 1 || g.size > 4 || (g.x.kernel != 3 && g.x.kernel != 5) ||
      g.x.dilation > 1 || g.x.stride > 2 || std::max(g.x.pad, overhang) >= g.x.kernel ||
      std::max(g.x.out, g.y.out) > kLongestLine || g.slices() > kMostColumnRows || g.y.kernel > 8 ||
      g.taps() * g.size < 16)
    return false;
  // A block that moves back from the end of the input must not pass its start.
  const bool spans_one_group = g.channels * g.y.kernel <= 64 + 2 * g.y.kernel;
  const int64_t widest_group = spans_one_group ? image_bytes : image_bytes - g.in_stride.c * g.size;
  if (widest_group + 16 > g.in_span) return false;
  for (int64_t y = 0; y < g.y.out; ++y) {
    if (!sees_image(y)) return false;
  }
  return true;
}

// Rows in the padding, and those past the last, load one of the real ones.
std::vector<WindowColumns::Group> column_groups(const Im2ColGeometry& g, int64_t vector,
                                                std::pair<int64_t, int64_t> taps) {
  const int64_t lanes = vector / g.size;
  std::vector<WindowColumns::Group> groups;
  for (int64_t first = 0; first < g.slices(); first += lanes) {
    const int64_t rows = std::min(lanes, g.slices() - first);
    WindowColumns::Group group{first * g.x.kernel * g.size, rows * g.x.kernel * g.size};
    for (int64_t i = 0; i < lanes; ++i) {
      const int64_t row = first + std::min(i, rows - 1);
      const int64_t tap = std::clamp(row % g.y.kernel, taps.first, taps.second - 1);
      const int64_t lane = (i * g.x.kernel + g.x.kernel - 1) % lanes;
      group.offsets[lane] = row_offset(g, row / g.y.kernel, tap);
      std::fill_n(&group.keep[lane * g.size], g.size, tap == row % g.y.kernel ? 0xff : 0);
    }
    group.reach = std::ranges::max(group.offsets);
    groups.push_back(group);
  }
  return groups;
}

// Enough for the rows, and no more than a row of output, into which it may spill.
int64_t column_vector(const Im2ColGeometry& g) {
  const uint64_t enough = std::bit_ceil(static_cast<uint64_t>(g.slices() * g.size));
  return std::clamp(static_cast<int64_t>(enough), int64_t{16}, widest_column_vector());
}

CpuPlan columns_plan(const Im2ColGeometry& g, bool stream) {
  WindowColumns columns{g, column_vector(g)};
  Overlaps down(g.y);
  for (const auto& taps : down.ranges)
    columns.kinds.push_back(column_groups(g, columns.vector, taps));
  columns.kind_of_line = std::move(down.index);
  const int64_t side = 16 / g.size;
  for (int64_t x = 0; x < g.x.source(g.x.out - 1, g.x.kernel); ++x) {
    const int64_t start = x - g.x.source(0, g.x.kernel - 1);
    const uint32_t ends = start >= 0 && start % g.x.stride == 0 ? 1 : 0;
    if (x >= g.x.in) {
      columns.ends_in_padding |= ends << (x - g.x.in);
      continue;
    }
    if (x % side == 0) columns.blocks.push_back({x * g.size, 0, 0});
    columns.blocks.back().taken |= 1U << x % side;
    columns.blocks.back().ends |= ends << x % side;
  }
  for (int64_t at = 0; at < g.x.kernel * columns.vector; ++at)
    columns.newest.push_back(at / g.size % g.x.kernel == g.x.kernel - 1 ? 0xff : 0);
  const ColumnKernel kernel = column_kernel(columns, stream);
  return plan_by_lines(std::move(columns), kernel);
}

// `otherwise` has the same units, and takes an output that does not start on a line.
CpuPlan streamed_columns_plan(const Im2ColGeometry& g, const CpuVariant& otherwise) {
  CpuPlan plan = columns_plan(g, true);
  plan.run = [aligned = std::move(plan.run), other = otherwise.plan({}).value().run](
                 const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
    (reinterpret_cast<uintptr_t>(out) % 64 == 0 ? aligned : other)(in, out, begin, end);
  };
  return plan;
}

}  // namespace

void add_cached_window_variants(CpuSpace& space, const Im2ColGeometry& g) {
  if (!g.out_dense || g.bias) return;
  const bool fits = g.out_bytes() < kBeyondCaches;
  const bool columns_suit = has_columns(g) && g.slices() >= 16;
  if (has_columns(g)) {
    if (column_vector(g) == 64 && g.taps() * g.size % 64 == 0) {
      add_plain(space, "columns_stream", g.out_bytes() >= kLeastStreamed && g.x.stride == 1,
                [g, otherwise = space.front()] { return streamed_columns_plan(g, otherwise); });
    }
    add_plain(space, "columns", fits && columns_suit, [g] { return columns_plan(g, false); });
  }
  if (has_slices(g)) {
    const bool suits = g.nhwc || (!columns_suit && g.x.kernel * g.size >= 11);
    add_plain(space, "slices", fits && suits, [g] { return slices_plan(g); });
    if (g.nhwc && g.x.cover(g.x.out) <= kLongestLine && g.y.cover(g.y.out) <= kLongestLine &&
        padded_geometry(g).in_span <= kLargestPaddedImage) {
      add_plain(space, "padded", fits && has_costly_edges(g), [g] { return padded_plan(g); });
    }
  }
}

}  // namespace lwstune::internal
