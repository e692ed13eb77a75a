#include "spec/kernel/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"

namespace lwstune::internal::inline spec {
namespace {

bool is_signed(const TypeTraits& type) {
  return type.encoding != Encoding::kUnsigned && type.dtype != DataType::kQasymm8;
}

// GCC 12 has another name for it on Arm.
#ifdef __aarch64__
using Half = __fp16;
#else
using Half = _Float16;
#endif

template <class Value>
Value load(const std::byte* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
void store(Value value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace

long double load_element(const std::byte* from, const TypeTraits& type) {
  switch (type.dtype) {
    case DataType::kF16:
      return static_cast<float>(load<Half>(from));
    case DataType::kBf16:
      return std::bit_cast<float>(uint32_t{load<uint16_t>(from)} << 16);
    case DataType::kF32:
      return load<float>(from);
    case DataType::kF64:
      return load<double>(from);
    default:
      uint64_t bits = 0;
      std::memcpy(&bits, from, type.size);
      if (!is_signed(type)) return bits;
      const int unused = 64 - 8 * type.size;
      return static_cast<int64_t>(bits << unused) >> unused;
  }
}

bool fits(long double value, DataType dtype) {
  const TypeTraits& type = traits(dtype);
  if (type.encoding == Encoding::kFloat) return true;
  const long double count = std::ldexp(1.0L, 8 * type.size);
  const long double least = is_signed(type) ? -count / 2 : 0;
  return value == std::trunc(value) && value >= least && value < least + count;
}

void check_fits(long double value, DataType dtype) {
  if (!fits(value, dtype)) reject("{} does not fit the type {}", value, traits(dtype).name);
}

void store_element(long double value, DataType type, std::byte* to) {
  switch (type) {
    case DataType::kF16:
      return store(static_cast<Half>(static_cast<float>(value)), to);
    case DataType::kBf16:
      return store(static_cast<uint16_t>(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16),
                   to);
    case DataType::kF32:
      return store(static_cast<float>(value), to);
    case DataType::kF64:
      return store(static_cast<double>(value), to);
    default:
      const auto bits = value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                                  : static_cast<uint64_t>(value);
      std::memcpy(to, &bits, element_size(type));
  }
}

bool perturb(std::span<std::byte> bytes, DataType dtype, int bit, uint64_t seed) {
  if (!is_floating(dtype)) return false;
  if (dtype == DataType::kF16) bit = std::min(bit, 7);
  if (dtype == DataType::kBf16) bit = std::min(bit, 4);
  bool changed = false;
  const TypeTraits& type = traits(dtype);
  std::mt19937_64 random(seed);
  for (size_t at = 0; at + type.size <= bytes.size(); at += type.size) {
    const auto value = static_cast<double>(load_element(&bytes[at], type));
    if (random() % 2 == 0 || !std::isfinite(value) || value == std::trunc(value)) continue;
    bytes[at + bit / 8] ^= std::byte{1} << bit % 8;
    changed = true;
  }
  return changed;
}

}  // namespace lwstune::internal::inline spec
