// Checks and arithmetic on tensor descriptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "lwstune/tensor.h"

namespace lwstune::internal::inline spec {

// Far above any device's memory, and low enough that no index arithmetic overflows.
constexpr int64_t kMaxTensorBytes = int64_t{1} << 40;

struct Nchw {
  int64_t n, c, h, w;
};

void check_shape(const std::vector<int64_t>& shape, DataType dtype);

// Checks the description, and returns it with explicit strides and exactly `rank` dimensions:
// outer ones are folded together, missing ones are 1. The functions below take such a view.
TensorInfo canonical_view(const TensorInfo& info, size_t rank);

// Refuses a view that reaches one element by two indices, as an output must not.
void check_distinct_elements(const TensorInfo& view);

int64_t dense_bytes(const TensorInfo& view);
int64_t start_bytes(const TensorInfo& view);
// From the first element to the end of the last.
int64_t span_bytes(const TensorInfo& view);
bool is_dense(const TensorInfo& view);
// The largest power of two, up to 128, that divides start_bytes().
int64_t start_alignment(const TensorInfo& view);

// Refuses views whose spans meet, given where their buffers begin in one address space.
void check_disjoint(const TensorInfo& in, int64_t in_base, const TensorInfo& out, int64_t out_base);

// Calls body(offset, bytes) for each contiguous piece of the view, in row-major order. The offset
// is in bytes, from the start of the buffer.
void for_each_piece(const TensorInfo& view, const std::function<void(int64_t, int64_t)>& body);

Nchw extents_of(const TensorInfo& image);
Nchw strides_of(const TensorInfo& image);

}  // namespace lwstune::internal::inline spec
