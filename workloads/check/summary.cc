#include "workloads/check/summary.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "spec/kernel/elements.h"

namespace lwstune::internal::inline workloads {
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

// By the integers first: rounding could change the order of floats.
void sort_structs(std::vector<std::byte>& contents, const ElementLayout& layout) {
  std::vector<Member> keys = layout.members;
  std::ranges::stable_partition(keys, [](const Member& key) { return !is_floating(key.type); });
  const auto precedes = [&](const std::byte* a, const std::byte* b) {
    for (const Member& key : keys) {
      const TypeTraits& type = traits(key.type);
      for (int64_t at = key.offset; at < key.offset + key.bytes(); at += type.size) {
        const long double x = load_element(a + at, type);
        const long double y = load_element(b + at, type);
        if (std::isnan(x) != std::isnan(y)) return std::isnan(y);
        if (x < y || x > y) return x < y;
      }
    }
    return false;
  };
  std::vector<const std::byte*> order;
  for (size_t at = 0; at < contents.size(); at += layout.bytes) order.push_back(&contents[at]);
  std::ranges::sort(order, precedes);
  std::vector<std::byte> sorted;
  sorted.reserve(contents.size());
  for (const std::byte* element : order)
    sorted.insert(sorted.end(), element, element + layout.bytes);
  contents = std::move(sorted);
}

}  // namespace

Summary sum_of(Bytes terms, DataType type) {
  return is_floating(type) ? floating_sum(terms, traits(type)) : integer_sum(terms, traits(type));
}

void sort_elements(std::vector<std::byte>& contents, const ElementLayout& layout) {
  if (!layout.is_one_number()) return sort_structs(contents, layout);
  const TypeTraits& type = traits(layout.members.front().type);
  if (type.size == 1) sort_as<uint8_t>(contents, type);
  if (type.size == 2) sort_as<uint16_t>(contents, type);
  if (type.size == 4) sort_as<uint32_t>(contents, type);
  if (type.size == 8) sort_as<uint64_t>(contents, type);
}

}  // namespace lwstune::internal::inline workloads
