#include "base/numbers.h"
#include "kernels/op/elements.h"
#include "kernels/permute/permute_op.h"

namespace lwstune {

Op convert_fc_weights(int64_t c, int64_t h, int64_t w, Layout trained_in) {
  return {"convert_fc_weights",
          {{"image", {c, h, w}}, {"trained_in_nhwc", {trained_in == Layout::kNhwc ? 1 : 0}}}};
}

namespace internal {
namespace {

Nchw image_of(const Op& op) {
  const std::vector<int64_t> image = parameter(op, "image", 3, 1);
  return {1, image[0], image[1], image[2]};
}

Layout trained_in(const Op& op) {
  return parameter(op, "trained_in_nhwc", 1, 0)[0] == 0 ? Layout::kNchw : Layout::kNhwc;
}

class ConvertFcWeights final : public PermuteOp {
 public:
  ConvertFcWeights()
      : PermuteOp({.name = "convert_fc_weights",
                   .description = "reorders [C*H*W][M] weights for the other layout",
                   .fields = {{"outputs", "N", "M, the layer's outputs"}},
                   .input_rank = 2,
                   .transforms_weights = true}) {}

  void adapt_case(Op& op, TensorInfo& input) const override {
    const auto [n, c, h, w] = extents_of(input);
    input.shape = {c * h * w, parameter(op, "outputs", 1, 1)[0]};
    in_context("field 'outputs'", [&] { check_shape(input.shape, input.dtype); });
    op = convert_fc_weights(c, h, w, input.layout);
  }

  std::vector<int64_t> output_shape(const Op& op, const TensorInfo& in) const override {
    const auto [n, c, h, w] = image_of(op);
    if (checked_product({c, h, w}) != in.shape[0]) {
      reject("the weights have {} rows, but a {}x{}x{} input needs {}", in.shape[0], c, h, w,
             c * h * w);
    }
    return in.shape;
  }

  std::string id(const Op& op, const TensorInfo& in) const override {
    return fmt::format("{}_m{}", id_prefix(op, trained_in(op), in.dtype, image_of(op)),
                       in.shape[1]);
  }

  void reference(const Problem& problem, const std::byte* in, std::byte* out,
                 int64_t row) const override {
    const Nchw image = image_of(problem.op);
    const int64_t plane = image.h * image.w;
    const int64_t source = trained_in(problem.op) == Layout::kNchw
                               ? row % image.c * plane + row / image.c
                               : row % plane * image.c + row / plane;
    const std::vector<int64_t>& from = problem.in.strides;
    const std::vector<int64_t>& to = problem.out.strides;
    with_elements(problem, in, out, [&](auto elements) {
      for (int64_t m = 0; m < problem.in.shape[1]; ++m) {
        elements.copy(row * to[0] + m * to[1], source * from[0] + m * from[1]);
      }
    });
  }

 private:
  std::vector<Axis> axes(const Problem& problem) const override {
    const Nchw image = image_of(problem.op);
    int64_t outer = image.h * image.w;
    int64_t inner = image.c;
    if (trained_in(problem.op) == Layout::kNhwc) std::swap(outer, inner);
    const std::vector<int64_t>& from = problem.in.strides;
    const std::vector<int64_t>& to = problem.out.strides;
    return {{outer, from[0], inner * to[0]},
            {inner, outer * from[0], to[0]},
            {problem.in.shape[1], from[1], to[1]}};
  }
};

}  // namespace

const OpDef& convert_fc_weights_def() {
  static const ConvertFcWeights def;
  return def;
}

}  // namespace internal
}  // namespace lwstune
