#pragma once

#include <cstdint>
#include <initializer_list>

#include "base/error.h"

namespace lwstune::internal::inline base {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = kKiB * kKiB;

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

// The size of the pieces when `total` is cut as evenly as it can be into pieces of at most `most`.
constexpr int64_t even_piece(int64_t total, int64_t most) {
  return ceil_div(total, ceil_div(total, most));
}

// The largest power of two that divides all of `values`. One of them must not be 0.
constexpr int64_t common_alignment(std::initializer_list<int64_t> values) {
  int64_t bits = 0;
  for (const int64_t value : values) bits |= value;
  return bits & -bits;
}

inline int64_t checked_product(std::initializer_list<int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) {
    if (__builtin_mul_overflow(product, factor, &product)) reject("the size overflows 64 bits");
  }
  return product;
}

}  // namespace lwstune::internal::inline base
