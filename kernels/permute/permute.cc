#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kernels/op/elements.h"
#include "kernels/permute/permute_op.h"
#include "spec/values/data_type.h"

namespace lwstune {

Op permute(const std::vector<int64_t>& order) { return {"permute", {{"order", order}}}; }

namespace internal {
namespace {

std::vector<int64_t> order_of(const Op& op, const TensorInfo& in) {
  const int64_t rank = std::ssize(in.shape);
  if (in.shape.size() > Permutation::kMaxAxes)
    reject("field 'shape': it has {} axes, and the limit is {}", rank, Permutation::kMaxAxes);
  const auto given = op.parameters.find("order");
  if (given == op.parameters.end()) reject("field 'order': permute needs it");
  const std::vector<int64_t>& order = given->second;
  const auto refuse = [&](const std::string& why) {
    reject("field 'order': {} is not a permutation of the axes 0 to {}: {}", join(order, ","),
           rank - 1, why);
  };
  for (const int64_t axis : order) {
    if (axis < 0 || axis >= rank) refuse(fmt::format("there is no axis {}", axis));
    if (std::ranges::count(order, axis) > 1) refuse(fmt::format("it repeats {}", axis));
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(order, axis) == 0) refuse(fmt::format("it lacks {}", axis));
  }
  return order;
}

std::vector<int64_t> reordered(const std::vector<int64_t>& values,
                               const std::vector<int64_t>& order) {
  std::vector<int64_t> result;
  result.reserve(order.size());
  for (const int64_t axis : order) result.push_back(values[axis]);
  return result;
}

class Permute final : public PermuteOp {
 public:
  Permute()
      : PermuteOp({.name = "permute",
                   .description = "reorders the axes, as numpy.transpose does",
                   .fields = {{"order", "N,N,...", "the input axis that each output axis is"}},
                   .input_rank = kAnyRank}) {}

  std::vector<int64_t> output_shape(const Op& op, const TensorInfo& in) const override {
    return reordered(in.shape, order_of(op, in));
  }

  std::string id(const Op& op, const TensorInfo& in) const override {
    return fmt::format("permute_{}_{}_o{}", traits(in.dtype).name, join(in.shape, "x"),
                       join(order_of(op, in), "x"));
  }

  void reference(const Problem& problem, const std::byte* in, std::byte* out,
                 int64_t outer) const override {
    const std::vector<int64_t>& shape = problem.out.shape;
    const std::vector<int64_t> from =
        reordered(problem.in.strides, problem.op.parameters.at("order"));
    const std::vector<int64_t>& to = problem.out.strides;
    with_elements(problem, in, out, [&](auto elements) {
      const auto copy = [&](auto& self, size_t axis, int64_t target, int64_t source) -> void {
        if (axis == shape.size()) return elements.copy(target, source);
        for (int64_t i = 0; i < shape[axis]; ++i) {
          if (axis + 1 == shape.size()) {
            elements.copy(target + i * to[axis], source + i * from[axis]);
          } else {
            self(self, axis + 1, target + i * to[axis], source + i * from[axis]);
          }
        }
      };
      copy(copy, 1, outer * to[0], outer * from[0]);
    });
  }

 private:
  std::vector<Axis> axes(const Problem& problem) const override {
    const std::vector<int64_t> from =
        reordered(problem.in.strides, problem.op.parameters.at("order"));
    std::vector<Axis> axes;
    axes.reserve(from.size());
    for (size_t i = 0; i < from.size(); ++i)
      axes.push_back({problem.out.shape[i], from[i], problem.out.strides[i]});
    return axes;
  }
};

}  // namespace

const OpDef& permute_def() {
  static const Permute def;
  return def;
}

}  // namespace internal
}  // namespace lwstune
