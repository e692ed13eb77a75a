#include "base/error.h"
#include "kernels/op/elements.h"
#include "kernels/permute/permute_op.h"
#include "spec/values/data_type.h"

namespace lwstune {

Op flatten() { return {"flatten", {}}; }

namespace internal {
namespace {

class Flatten final : public PermuteOp {
 public:
  Flatten() : PermuteOp({"flatten", "[N][C*H*W], in the input's memory order", {}}) {}

  std::vector<int64_t> output_shape(const Op& /*op*/, const TensorInfo& in) const override {
    return {in.shape[0], in.shape[1] * in.shape[2] * in.shape[3]};
  }

  std::string id(const Op& op, const TensorInfo& in) const override {
    return fmt::format("flatten_{}_{}_{}_{}_{}_{}", traits(in.dtype).name, in.shape[3], in.shape[2],
                       in.shape[1], output_shape(op, in)[1], in.shape[0]);
  }

  void reference(const Problem& problem, const std::byte* in, std::byte* out,
                 int64_t n) const override {
    const Nchw from = strides_of(problem.in);
    const int64_t step = problem.out.strides[1];
    with_elements(problem, in, out, [&](auto elements) {
      int64_t to = n * problem.out.strides[0];
      for_each_place(problem.in.layout, extents_of(problem.in),
                     [&](int64_t c, int64_t y, int64_t x) {
                       elements.copy(to, offset_of(from, n, c, y, x));
                       to += step;
                     });
    });
  }

 private:
  bool transposes() const override { return false; }
  std::vector<Axis> axes(const Problem& problem) const override {
    return images_to_rows(problem.in, problem.out.strides[0], problem.out.strides[1]);
  }
};

}  // namespace

const OpDef& flatten_def() {
  static const Flatten def;
  return def;
}

}  // namespace internal
}  // namespace lwstune
