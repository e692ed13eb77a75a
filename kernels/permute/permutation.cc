#include "kernels/permute/permutation.h"

#include <algorithm>
#include <cstdlib>

#include "base/numbers.h"
#include "spec/values/view.h"

namespace lwstune::internal {
namespace {

// The bytes that the axes from `first` inwards cover, if they fill a contiguous block of the input.
int64_t filled_block(const Permutation& permutation, size_t first) {
  std::vector<Axis> axes(permutation.axes.begin() + static_cast<ptrdiff_t>(first),
                         permutation.axes.end());
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.in_stride); });
  int64_t block = permutation.run;
  for (const Axis& axis : axes) {
    if (std::abs(axis.in_stride) != block) return 0;
    block *= axis.extent;
  }
  return block;
}

}  // namespace

int64_t Permutation::widest_unit() const {
  int64_t unit = common_alignment({run, in_alignment, out_alignment, 16});
  for (const Axis& axis : axes) unit = common_alignment({unit, axis.in_stride, axis.out_stride});
  return unit;
}

int64_t Permutation::period() const {
  if (!out_dense) return 0;
  if (axes.empty()) return widest_unit();
  const Axis& outer = axes.front();
  if (outer.in_stride == outer.out_stride && filled_block(*this, 1) != 0) return outer.out_stride;
  return filled_block(*this, 0);
}

int64_t Permutation::in_offset(int64_t at) const {
  int64_t offset = origin + at % run;
  at /= run;
  for (size_t i = axes.size(); i-- > 0;) {
    offset += at % axes[i].extent * axes[i].in_stride;
    at /= axes[i].extent;
  }
  return offset;
}

Permutation make_permutation(const TensorInfo& in, const TensorInfo& out,
                             const std::vector<Axis>& axes) {
  const int64_t size = element_size(in.dtype);
  Permutation result{.axes = {},
                     .run = size,
                     .bytes = dense_bytes(out),
                     .in_span = span_bytes(in),
                     .out_span = span_bytes(out),
                     .in_alignment = start_alignment(in),
                     .out_alignment = start_alignment(out),
                     .out_dense = is_dense(out)};
  for (size_t i = axes.size(); i-- > 0;) {
    if (axes[i].extent == 1) continue;
    const Axis axis{axes[i].extent, axes[i].in_stride * size, axes[i].out_stride * size};
    if (axis.in_stride < 0) result.origin -= axis.in_stride * (axis.extent - 1);
    Axis* inner = result.axes.empty() ? nullptr : &result.axes.back();
    if (inner == nullptr && axis.in_stride == result.run && axis.out_stride == result.run) {
      result.run *= axis.extent;
    } else if (inner != nullptr && axis.in_stride == inner->in_stride * inner->extent &&
               axis.out_stride == inner->out_stride * inner->extent) {
      inner->extent *= axis.extent;
    } else {
      result.axes.push_back(axis);
    }
  }
  std::ranges::reverse(result.axes);
  return result;
}

std::vector<Axis> in_memory_order(Layout layout, Axis n, const std::vector<Axis>& c, Axis h,
                                  Axis w) {
  std::vector<Axis> axes{n, h, w};
  axes.insert(layout == Layout::kNchw ? axes.begin() + 1 : axes.end(), c.begin(), c.end());
  return axes;
}

std::vector<Axis> images_to_rows(const TensorInfo& in, int64_t row_stride, int64_t step) {
  return {{in.shape[0], in.strides[0], row_stride},
          {in.shape[1], in.strides[1], in.shape[2] * in.shape[3] * step},
          {in.shape[2], in.strides[2], in.shape[3] * step},
          {in.shape[3], in.strides[3], step}};
}

}  // namespace lwstune::internal
