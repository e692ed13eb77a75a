#include "kernels/op/elements.h"
#include "kernels/permute/permute_op.h"

namespace lwstune {

Op flip_weights() { return {"flip_weights", {}}; }

namespace internal {
namespace {

class FlipWeights final : public PermuteOp {
 public:
  FlipWeights()
      : PermuteOp({.name = "flip_weights",
                   .description = "turns each HxW filter of OxIxHxW weights by 180 degrees",
                   .fields = {},
                   .transforms_weights = true}) {}

  std::vector<int64_t> output_shape(const Op& /*op*/, const TensorInfo& in) const override {
    return in.shape;
  }

  std::string id(const Op& op, const TensorInfo& in) const override {
    return id_prefix(op, in.layout, in.dtype, extents_of(in));
  }

  void reference(const Problem& problem, const std::byte* in, std::byte* out,
                 int64_t n) const override {
    const Nchw extents = extents_of(problem.in);
    const Nchw from = strides_of(problem.in);
    const Nchw to = strides_of(problem.out);
    with_elements(problem, in, out, [&](auto elements) {
      for_each_place(problem.in.layout, extents, [&](int64_t c, int64_t y, int64_t x) {
        elements.copy(offset_of(to, n, c, y, x),
                      offset_of(from, n, c, extents.h - 1 - y, extents.w - 1 - x));
      });
    });
  }

 private:
  bool transposes() const override { return false; }
  bool reverses() const override { return true; }
  std::vector<Axis> axes(const Problem& problem) const override {
    const auto [n, c, h, w] = extents_of(problem.in);
    const Nchw from = strides_of(problem.in);
    const Nchw to = strides_of(problem.out);
    return in_memory_order(problem.in.layout, {n, from.n, to.n}, {{c, from.c, to.c}},
                           {h, -from.h, to.h}, {w, -from.w, to.w});
  }
};

}  // namespace

const OpDef& flip_weights_def() {
  static const FlipWeights def;
  return def;
}

}  // namespace internal
}  // namespace lwstune
