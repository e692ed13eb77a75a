#include "workloads/user/output/summary.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "workloads/user/description/elements.h"

namespace lwstune::internal {
namespace {

// As the application's own would, a sum of 32 or 64 bits wraps around.
Summary integer_sum(Bytes contents, const TypeTraits& type) {
  uint64_t total = 0;
  for (size_t at = 0; at < contents.size(); at += type.size) {
    const long double term = load_element(&contents[at], type);
    total +=
        term < 0 ? static_cast<uint64_t>(static_cast<int64_t>(term)) : static_cast<uint64_t>(term);
  }
  const DataType wide = type.size < 4 ? DataType::kS64 : type.dtype;
  Summary sum{std::vector<std::byte>(element_size(wide)), wide};
  std::memcpy(sum.values.data(), &total, sum.values.size());
  return sum;
}

Summary floating_sum(Bytes contents, const TypeTraits& type) {
  long double total = 0;
  long double squares = 0;
  for (size_t at = 0; at < contents.size(); at += type.size) {
    const long double term = load_element(&contents[at], type);
    total += term;
    squares += term * term;
  }
  // Its type tells how much rounding to expect. Halves would soon overflow.
  const DataType wide = type.dtype == DataType::kF64 ? DataType::kF64 : DataType::kF32;
  Summary sum{std::vector<std::byte>(element_size(wide)), wide,
              std::isfinite(squares) ? static_cast<double>(std::sqrt(squares)) : 0};
  store_element(total, wide, sum.values.data());
  return sum;
}

// On the bits, which orders NaN too, and is many times as fast as on the values.
template <class Bits>
void sort_as(std::vector<std::byte>& contents, const TypeTraits& type) {
  constexpr Bits kAll = std::numeric_limits<Bits>::max();
  constexpr Bits kSign = kAll ^ (kAll >> 1);
  std::vector<Bits> elements(contents.size() / sizeof(Bits));
  std::memcpy(elements.data(), contents.data(), contents.size());
  const auto written_end =
      std::partition(elements.begin(), elements.end(), [](Bits bits) { return bits != kAll; });
  const bool floating = is_floating(type.dtype);
  const Bits flipped = fits(-1, type.dtype) ? kSign : 0;
  std::ranges::sort(elements.begin(), written_end, {}, [&](Bits bits) -> Bits {
    return floating && (bits & kSign) != 0 ? bits ^ kAll : bits ^ flipped;
  });
  std::memcpy(contents.data(), elements.data(), contents.size());
}

}  // namespace

Summary summarise(std::vector<std::byte> contents, DataType dtype, Comparison comparison) {
  const TypeTraits& type = traits(dtype);
  if (comparison == Comparison::kSum)
    return is_floating(dtype) ? floating_sum(contents, type) : integer_sum(contents, type);
  if (comparison == Comparison::kSorted) {
    if (type.size == 1) sort_as<uint8_t>(contents, type);
    if (type.size == 2) sort_as<uint16_t>(contents, type);
    if (type.size == 4) sort_as<uint32_t>(contents, type);
    if (type.size == 8) sort_as<uint64_t>(contents, type);
  }
  return {std::move(contents), dtype};
}

}  // namespace lwstune::internal
