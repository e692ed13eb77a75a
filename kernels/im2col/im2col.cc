#include <algorithm>

#include "base/numbers.h"
#include "kernels/im2col/cpu_variants.h"
#include "kernels/im2col/opencl_variants.h"
#include "kernels/op/elements.h"
#include "kernels/permute/box_variant.h"
#include "kernels/permute/cpu_variants.h"
#include "kernels/permute/opencl_variants.h"
#include "spec/values/data_type.h"

namespace lwstune {

Op im2col(const Im2ColOptions& options) {
  const auto list = [](const auto& array) { return std::vector(array.begin(), array.end()); };
  return {"im2col",
          {{"kernel", list(options.kernel)},
           {"stride", list(options.stride)},
           {"pad", list(options.pad)},
           {"dilation", list(options.dilation)},
           {"bias", {options.bias ? 1 : 0}}}};
}

namespace internal {
namespace {

// The limit keeps the offset of any place in the padding within 64 bits.
std::vector<int64_t> pad_of(const Op& op) {
  std::vector<int64_t> pad = parameter(op, "pad", 4, 0, {0, 0, 0, 0});
  if (std::ranges::max(pad) > kMiB) reject("field 'pad': the limit is {} on each side", kMiB);
  return pad;
}

bool has_bias(const Op& op) { return parameter(op, "bias", 1, 0, {0})[0] != 0; }

// Axis 0 is y, and axis 1 is x.
Slide slide_of(const Op& op, const TensorInfo& in, size_t axis) {
  const std::vector<int64_t> pad = pad_of(op);
  Slide slide{.in = axis == 0 ? extents_of(in).h : extents_of(in).w,
              .kernel = parameter(op, "kernel", 2, 1)[axis],
              .stride = parameter(op, "stride", 2, 1, {1, 1})[axis],
              .pad = pad[2 * axis],
              .dilation = parameter(op, "dilation", 2, 1, {1, 1})[axis],
              .out = 0};
  const int64_t padded = slide.in + pad[2 * axis] + pad[2 * axis + 1];
  if (slide.kernel - 1 > (padded - 1) / slide.dilation) {
    reject("field 'kernel': a {} of {} with dilation {} is larger than the padded input's {}",
           axis == 0 ? "height" : "width", slide.kernel, slide.dilation, padded);
  }
  slide.out = (padded - slide.reach()) / slide.stride + 1;
  return slide;
}

int64_t zero_point_of(const TensorInfo& in) {
  const TypeTraits& type = traits(in.dtype);
  if (type.encoding != Encoding::kAsymmetric) return 0;
  const int64_t least = in.dtype == DataType::kQasymm8 ? 0 : -128;
  const int64_t value = in.quantization.zero_point;
  if (value < least || value > least + 255) {
    reject("field 'zero_point': {} is outside {} to {} for {}", value, least, least + 255,
           type.name);
  }
  return value;
}

uint64_t bias_bits(const TensorInfo& in) {
  const TypeTraits& type = traits(in.dtype);
  if (type.encoding == Encoding::kAsymmetric || type.encoding == Encoding::kSymmetric) {
    reject("field 'bias': {} has no exact 1 to append", type.name);
  }
  if (type.encoding != Encoding::kFixedPoint) return type.one;
  const int bits = in.quantization.fraction_bits;
  if (bits < 0 || bits > 8 * type.size - 2) {
    reject("field 'fraction_bits': {} is outside 0 to {}, where {} can hold a 1", bits,
           8 * type.size - 2, type.name);
  }
  return uint64_t{1} << bits;
}

Im2ColGeometry geometry_of(const Problem& problem) {
  const TensorInfo& in = problem.in;
  const TensorInfo& out = problem.out;
  const bool bias = has_bias(problem.op);
  Im2ColGeometry g{.nhwc = in.layout == Layout::kNhwc,
                   .size = element_size(in.dtype),
                   .batch = in.shape[0],
                   .channels = extents_of(in).c,
                   .y = slide_of(problem.op, in, 0),
                   .x = slide_of(problem.op, in, 1),
                   .bias = bias,
                   .pad_byte = static_cast<uint8_t>(zero_point_of(in)),
                   .one = bias ? bias_bits(in) : 0,
                   .in_stride = strides_of(in),
                   .out_image_stride = out.strides[0],
                   .out_row_stride = out.strides[1],
                   .out_column_stride = out.strides[2],
                   .in_span = span_bytes(in),
                   .out_span = span_bytes(out),
                   .in_alignment = start_alignment(in),
                   .out_alignment = start_alignment(out),
                   .out_dense = is_dense(out)};
  // These have no effect, and may be huge.
  for (Slide* slide : {&g.y, &g.x}) {
    if (slide->kernel == 1) slide->dilation = 1;
    if (slide->out == 1) slide->stride = 1;
  }
  return g;
}

bool one_row_per_image(const Im2ColGeometry& g) {
  return std::ranges::all_of(std::array{g.y, g.x}, [](const Slide& slide) {
    return slide.kernel == slide.in && slide.out == 1 && slide.pad == 0 && slide.dilation == 1;
  });
}

// A window of one pixel only gathers each pixel's channels into a row.
std::optional<Permutation> as_pixels(const Problem& problem, const Im2ColGeometry& g) {
  for (const Slide& slide : {g.y, g.x}) {
    if (slide.kernel > 1 || slide.pad > 0 || slide.cover(slide.out) > slide.in) return std::nullopt;
  }
  if (g.bias) return std::nullopt;
  return make_permutation(problem.in, problem.out,
                          {{g.batch, g.in_stride.n, g.out_image_stride},
                           {g.y.out, g.y.stride * g.in_stride.h, g.x.out * g.out_row_stride},
                           {g.x.out, g.x.stride * g.in_stride.w, g.out_row_stride},
                           {g.channels, g.in_stride.c, g.out_column_stride}});
}

// A kernel as large as the image copies each image to its row.
std::optional<Permutation> as_copy(const Problem& problem, const Im2ColGeometry& g) {
  if (!one_row_per_image(g) || g.bias) return std::nullopt;
  return make_permutation(problem.in, problem.out,
                          images_to_rows(problem.in, g.out_image_stride, g.out_column_stride));
}

// With a bias, such an image still counts as a single pixel with many channels.
Im2ColGeometry simplified(const Problem& problem, Im2ColGeometry g) {
  if (one_row_per_image(g) && is_dense(problem.in)) {
    g.channels = g.taps();
    g.nhwc = true;
    g.y = g.x = {1, 1, 1, 0, 1, 1};
    g.in_stride = {g.channels, 1, g.channels, g.channels};
  }
  return g;
}

// How many of the input's coordinates some window reads.
int64_t coordinates_read(const Slide& slide) {
  std::vector<bool> read(slide.in);
  for (int64_t position = 0; position < slide.out; ++position) {
    for (int64_t tap = 0; tap < slide.kernel; ++tap) {
      const int64_t at = slide.source(position, tap);
      if (at >= 0 && at < slide.in) read[at] = true;
    }
  }
  return std::count(read.begin(), read.end(), true);
}

class Im2Col final : public OpDef {
 public:
  Im2Col()
      : OpDef({"im2col",
               "[N][OH*OW][K]: one row for each position of a sliding window",
               {{"kernel", "HxW", "the window"},
                {"stride", "HxW", "the step between windows (1x1)"},
                {"pad", "top,bottom,left,right", "the padding (0,0,0,0)"},
                {"dilation", "HxW", "the step between a window's taps (1x1)"},
                {"bias", "", "append a 1 to each row"},
                {"zero_point", "N", "the padding of the asymmetric types (0)"},
                {"fraction_bits", "N", "where the bias's 1 lies in qs8 and qs16"}}}) {}

  void adapt_case(Op& op, TensorInfo& input) const override {
    if (has_bias(op) && traits(input.dtype).encoding == Encoding::kFixedPoint &&
        !op.parameters.contains("fraction_bits")) {
      reject("field 'fraction_bits': a bias in {} needs it", traits(input.dtype).name);
    }
    const auto take = [&op](const char* name) {
      const int64_t value = parameter(op, name, 1, INT32_MIN, {0})[0];
      if (value > INT32_MAX) reject("field '{}': {} is too large", name, value);
      op.parameters.erase(name);
      return static_cast<int32_t>(value);
    };
    input.quantization.zero_point = take("zero_point");
    input.quantization.fraction_bits = take("fraction_bits");
  }

  std::vector<int64_t> output_shape(const Op& op, const TensorInfo& in) const override {
    const Slide y = slide_of(op, in, 0);
    const Slide x = slide_of(op, in, 1);
    zero_point_of(in);
    if (has_bias(op)) bias_bits(in);
    return in_context("fields 'shape', 'kernel' and 'pad'", [&] {
      std::vector<int64_t> shape{in.shape[0], checked_product({y.out, x.out}),
                                 checked_product({extents_of(in).c, y.kernel, x.kernel})};
      check_shape(shape, in.dtype);
      shape[2] += has_bias(op) ? 1 : 0;
      return shape;
    });
  }

  std::string id(const Op& op, const TensorInfo& in) const override {
    const Slide y = slide_of(op, in, 0);
    const Slide x = slide_of(op, in, 1);
    const std::vector<int64_t> pad = pad_of(op);
    std::string id = fmt::format("{}_k{}x{}_s{}x{}_p{}x{}x{}x{}_d{}x{}_b{:d}_z{}",
                                 id_prefix(op, in.layout, in.dtype, extents_of(in)), y.kernel,
                                 x.kernel, y.stride, x.stride, pad[0], pad[1], pad[2], pad[3],
                                 y.dilation, x.dilation, has_bias(op), zero_point_of(in));
    if (has_bias(op) && traits(in.dtype).encoding == Encoding::kFixedPoint) {
      id += fmt::format("_f{}", in.quantization.fraction_bits);
    }
    return id;
  }

  int64_t needed_input_bytes(const Problem& problem) const override {
    const Im2ColGeometry g = geometry_of(problem);
    return g.batch * g.channels * coordinates_read(g.y) * coordinates_read(g.x) * g.size;
  }

  void reference(const Problem& problem, const std::byte* in, std::byte* out,
                 int64_t n) const override {
    const Im2ColGeometry g = geometry_of(problem);
    const Nchw window{1, g.channels, g.y.kernel, g.x.kernel};
    with_elements(problem, in, out, [&, g](auto elements) {
      for (int64_t row = 0; row < g.y.out * g.x.out; ++row) {
        const int64_t oy = row / g.x.out;
        const int64_t ox = row % g.x.out;
        int64_t to = n * g.out_image_stride + row * g.out_row_stride;
        for_each_place(problem.in.layout, window, [&](int64_t c, int64_t ky, int64_t kx) {
          const int64_t y = g.y.source(oy, ky);
          const int64_t x = g.x.source(ox, kx);
          if (y >= 0 && y < g.y.in && x >= 0 && x < g.x.in) {
            elements.copy(to, offset_of(g.in_stride, n, c, y, x));
          } else {
            elements.set(to, g.pad_byte);
          }
          to += g.out_column_stride;
        });
        if (g.bias) elements.set(to, g.one);
      }
    });
  }

  ClSpace cl_variants(const Problem& problem, const DeviceLimits& limits) const override {
    const Im2ColGeometry g = geometry_of(problem);
    if (const auto copy = as_copy(problem, g)) return permute_cl_space(*copy, limits);
    ClSpace space = im2col_cl_space(simplified(problem, g), limits);
    if (const auto pixels = as_pixels(problem, g); pixels && !g.nhwc) {
      if (auto box = box_variant(*pixels, limits))
        space.insert(limits.gpu ? space.begin() : space.end(), *std::move(box));
    }
    return space;
  }

  bool is_worth_borrowing(const Problem& problem, const LaunchConfig& config) const override {
    return !is_ill_fitting_tile(simplified(problem, geometry_of(problem)), config);
  }

  CpuSpace cpu_space(const Problem& problem) const override {
    const Im2ColGeometry g = geometry_of(problem);
    if (const auto copy = as_copy(problem, g)) return permute_cpu_space(*copy);
    return im2col_cpu_space(simplified(problem, g), as_pixels(problem, g));
  }

  std::vector<std::string> variant_names(std::string_view backend) const override {
    if (backend == "cpu") {
      return {"pieces",      "pieces_stream",  "transpose",      "transpose_stream", "band",
              "band_stream", "blocked",        "blocked_stream", "slices",           "padded",
              "columns",     "columns_stream", "lookup",         "sliding",          "strips"};
    }
    return {"box", "direct", "gather", "tile"};
  }

  std::string cl_source() const override { return im2col_cl_source() + permute_cl_source(); }
  std::string cpu_source() const override { return im2col_cpu_source() + permute_cpu_source(); }
};

}  // namespace

const OpDef& im2col_def() {
  static const Im2Col def;
  return def;
}

}  // namespace internal
}  // namespace lwstune
