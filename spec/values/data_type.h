#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lwstune/tensor.h"

namespace lwstune::internal::inline spec {

enum class Encoding { kUnsigned, kSigned, kFloat, kFixedPoint, kAsymmetric, kSymmetric };

struct TypeTraits {
  DataType dtype;
  std::string_view name;
  int size;
  Encoding encoding;
  uint64_t one;  // the bits of the value 1, where they do not depend on the quantisation
};

std::span<const TypeTraits> all_types();
const TypeTraits& traits(DataType dtype);
DataType parse_dtype(std::string_view text);

std::string_view layout_name(Layout layout);
Layout parse_layout(std::string_view text);

}  // namespace lwstune::internal::inline spec
