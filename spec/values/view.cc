#include "spec/values/view.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"

namespace lwstune {

TensorInfo TensorInfo::image(int64_t n, int64_t c, int64_t h, int64_t w, DataType dtype,
                             Layout layout) {
  using Shape = std::vector<int64_t>;
  return {.shape = layout == Layout::kNchw ? Shape{n, c, h, w} : Shape{n, h, w, c},
          .dtype = dtype,
          .layout = layout};
}

int64_t TensorInfo::buffer_bytes() const {
  try {
    const TensorInfo view = internal::canonical_view(*this, shape.size());
    return internal::start_bytes(view) + internal::span_bytes(view);
  } catch (const internal::Error&) {
    return 0;
  }
}

namespace internal::inline spec {
namespace {

std::vector<int64_t> dense_strides(const std::vector<int64_t>& shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t i = shape.size() - 1; i > 0; --i) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

void check_strides(const TensorInfo& info) {
  if (info.strides.size() != info.shape.size()) {
    reject("{} strides for {} dimensions", info.strides.size(), info.shape.size());
  }
  if (info.start < 0) reject("the start, {}, is negative", info.start);
  int64_t room = kMaxTensorBytes / element_size(info.dtype) - 1 - info.start;
  for (size_t i = 0; i < info.shape.size() && room >= 0; ++i) {
    if (info.strides[i] < 1) reject("a stride of {} is not positive", info.strides[i]);
    room -= checked_product({info.shape[i] - 1, info.strides[i]});
  }
  if (room < 0) reject("the view reaches past the limit of 2^40 bytes");
}

void fold_outermost(TensorInfo& view) {
  if (view.shape[1] == 1) {
    view.strides[1] = view.strides[0];
  } else if (view.shape[0] > 1 && view.strides[0] != view.strides[1] * view.shape[1]) {
    reject("the outer dimensions fold into the batch, so they cannot have gaps between them");
  }
  view.shape[1] *= view.shape[0];
  view.shape.erase(view.shape.begin());
  view.strides.erase(view.strides.begin());
}

Nchw in_nchw_order(const std::vector<int64_t>& values, Layout layout) {
  if (layout == Layout::kNchw) return {values[0], values[1], values[2], values[3]};
  return {values[0], values[3], values[1], values[2]};
}

}  // namespace

void check_shape(const std::vector<int64_t>& shape, DataType dtype) {
  if (shape.empty()) reject("the shape is empty");
  int64_t bytes = element_size(dtype);
  for (const int64_t extent : shape) {
    if (extent < 1) reject("an extent of {} is not positive", extent);
    bytes = checked_product({bytes, extent});
  }
  if (bytes > kMaxTensorBytes) reject("{} bytes is past the limit of 2^40 for a tensor", bytes);
}

TensorInfo canonical_view(const TensorInfo& info, size_t rank) {
  check_shape(info.shape, info.dtype);
  TensorInfo view = info;
  if (view.strides.empty()) view.strides = dense_strides(view.shape);
  check_strides(view);
  while (view.shape.size() > rank) fold_outermost(view);
  view.strides.insert(view.strides.begin(), rank - view.shape.size(), 1);
  view.shape.insert(view.shape.begin(), rank - view.shape.size(), 1);
  // The stride of an extent of 1 is never used, so it must not tell equal views apart.
  const std::vector<int64_t> dense = dense_strides(view.shape);
  for (size_t i = 0; i < rank; ++i) {
    if (view.shape[i] == 1) view.strides[i] = dense[i];
  }
  return view;
}

void check_distinct_elements(const TensorInfo& view) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t i = 0; i < view.shape.size(); ++i) {
    if (view.shape[i] > 1) axes.emplace_back(view.strides[i], view.shape[i]);
  }
  std::sort(axes.begin(), axes.end());
  int64_t covered = 1;
  for (const auto& [stride, extent] : axes) {
    if (stride < covered) {
      reject("strides {} make the dimensions of {} overlap", join(view.strides, ","),
             join(view.shape, "x"));
    }
    covered += stride * (extent - 1);
  }
}

int64_t dense_bytes(const TensorInfo& view) {
  int64_t bytes = element_size(view.dtype);
  for (const int64_t extent : view.shape) bytes *= extent;
  return bytes;
}

int64_t start_bytes(const TensorInfo& view) { return view.start * element_size(view.dtype); }

int64_t span_bytes(const TensorInfo& view) {
  int64_t elements = 1;
  for (size_t i = 0; i < view.shape.size(); ++i) elements += (view.shape[i] - 1) * view.strides[i];
  return elements * element_size(view.dtype);
}

bool is_dense(const TensorInfo& view) { return view.strides == dense_strides(view.shape); }

int64_t start_alignment(const TensorInfo& view) {
  return common_alignment({start_bytes(view), 128});
}

void check_disjoint(const TensorInfo& in, int64_t in_base, const TensorInfo& out,
                    int64_t out_base) {
  const int64_t in_begin = in_base + start_bytes(in);
  const int64_t out_begin = out_base + start_bytes(out);
  if (in_begin < out_begin + span_bytes(out) && out_begin < in_begin + span_bytes(in)) {
    reject("the input and the output overlap");
  }
}

void for_each_piece(const TensorInfo& view, const std::function<void(int64_t, int64_t)>& body) {
  size_t outer = view.shape.size();
  int64_t length = 1;
  while (outer > 0 && view.strides[outer - 1] == length) length *= view.shape[--outer];
  const int64_t size = element_size(view.dtype);
  for (int64_t piece = 0; piece < dense_bytes(view) / (length * size); ++piece) {
    int64_t offset = view.start;
    int64_t rest = piece;
    for (size_t i = outer; i-- > 0; rest /= view.shape[i])
      offset += rest % view.shape[i] * view.strides[i];
    body(offset * size, length * size);
  }
}

Nchw extents_of(const TensorInfo& image) { return in_nchw_order(image.shape, image.layout); }
Nchw strides_of(const TensorInfo& image) { return in_nchw_order(image.strides, image.layout); }

}  // namespace internal::inline spec
}  // namespace lwstune
