#include "base/error.h"
#include "kernels/op/elements.h"
#include "kernels/permute/permute_op.h"

namespace lwstune {

Op channel_shuffle(int64_t groups) { return {"channel_shuffle", {{"groups", {groups}}}}; }

namespace internal {
namespace {

int64_t groups_of(const Op& op) { return parameter(op, "groups", 1, 2)[0]; }

class ChannelShuffle final : public PermuteOp {
 public:
  ChannelShuffle()
      : PermuteOp({"channel_shuffle",
                   "interleaves the channels of G groups",
                   {{"groups", "N", "the number of groups, above 1, which divides C"}}}) {}

  std::vector<int64_t> output_shape(const Op& op, const TensorInfo& in) const override {
    if (const int64_t channels = extents_of(in).c; channels % groups_of(op) != 0) {
      reject("field 'groups': {} does not divide the {} channels", groups_of(op), channels);
    }
    return in.shape;
  }

  std::string id(const Op& op, const TensorInfo& in) const override {
    return fmt::format("{}_g{}", id_prefix(op, in.layout, in.dtype, extents_of(in)), groups_of(op));
  }

  void reference(const Problem& problem, const std::byte* in, std::byte* out,
                 int64_t n) const override {
    const Nchw extents = extents_of(problem.in);
    const Nchw from = strides_of(problem.in);
    const Nchw to = strides_of(problem.out);
    const int64_t groups = groups_of(problem.op);
    std::vector<int64_t> source(extents.c);
    for (int64_t c = 0; c < extents.c; ++c) {
      source[c] = c % groups * (extents.c / groups) + c / groups;
    }
    with_elements(problem, in, out, [&](auto elements) {
      for_each_place(problem.in.layout, extents, [&](int64_t c, int64_t y, int64_t x) {
        elements.copy(offset_of(to, n, c, y, x), offset_of(from, n, source[c], y, x));
      });
    });
  }

 private:
  std::vector<Axis> axes(const Problem& problem) const override {
    const auto [n, c, h, w] = extents_of(problem.in);
    const Nchw from = strides_of(problem.in);
    const Nchw to = strides_of(problem.out);
    const int64_t groups = groups_of(problem.op);
    return in_memory_order(
        problem.in.layout, {n, from.n, to.n},
        {{c / groups, from.c, groups * to.c}, {groups, c / groups * from.c, to.c}},
        {h, from.h, to.h}, {w, from.w, to.w});
  }
};

}  // namespace

const OpDef& channel_shuffle_def() {
  static const ChannelShuffle def;
  return def;
}

}  // namespace internal
}  // namespace lwstune
