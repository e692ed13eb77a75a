#pragma once

#include <cstdint>
#include <vector>

namespace lwstune {

enum class DataType {
  kU8,
  kS8,
  kQs8,
  kQasymm8,
  kQasymm8Signed,
  kQsymm8,
  kU16,
  kS16,
  kQs16,
  kQsymm16,
  kF16,
  kBf16,
  kU32,
  kS32,
  kF32,
  kU64,
  kS64,
  kF64,
};

enum class Layout { kNchw, kNhwc };

struct Quantization {
  float scale = 1.0F;
  int32_t zero_point = 0;     // the asymmetric types
  int32_t fraction_bits = 0;  // the fixed-point types

#if __cplusplus > 201703L
  bool operator==(const Quantization&) const = default;
#endif
};

// Describes a row-major tensor, or a view into a larger buffer. It owns no data.
struct TensorInfo {
  std::vector<int64_t> shape{};  // in memory order, outermost first; empty means "not set"
  DataType dtype = DataType::kF32;
  Layout layout = Layout::kNchw;
  std::vector<int64_t> strides{};  // in elements, one per dimension; empty means dense
  int64_t start = 0;               // the first element's place in the buffer, in elements
  Quantization quantization{};

  // A dense image. The extents come in this order whatever the layout.
  static TensorInfo image(int64_t n, int64_t c, int64_t h, int64_t w, DataType dtype,
                          Layout layout = Layout::kNchw);

  // The size of the smallest buffer that holds the view, or 0 if the description is not valid.
  int64_t buffer_bytes() const;
};

int element_size(DataType dtype);

}  // namespace lwstune
