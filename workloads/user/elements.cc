#include "workloads/user/elements.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"
#include "base/files.h"

namespace lwstune::internal {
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

std::vector<std::byte> make_contents(const Contents& contents, DataType dtype, int64_t bytes,
                                     uint64_t seed) {
  using Kind = Contents::Kind;
  std::vector<std::byte> data(bytes, kPoison);
  if (contents.kind == Kind::kPoison) return data;
  if (contents.kind == Kind::kFile) {
    const std::string file = read_file(contents.file, bytes);
    if (std::ssize(file) != bytes) reject("{}: its length has changed", contents.file);
    std::memcpy(data.data(), file.data(), bytes);
    return data;
  }
  const TypeTraits& type = traits(dtype);
  const bool floating = type.encoding == Encoding::kFloat;
  const double least = contents.kind == Kind::kRandom ? -1 : contents.least;
  const double width = contents.kind == Kind::kRandom ? 2 : contents.end - least;
  std::mt19937_64 random(seed);
  for (int64_t at = 0; at < bytes; at += type.size) {
    const uint64_t bits = random();
    if (contents.kind == Kind::kConstant) {
      store_element(least, dtype, &data[at]);
    } else if (floating) {
      store_element(least + width * static_cast<double>(bits >> 11) * 0x1p-53, dtype, &data[at]);
    } else if (contents.kind == Kind::kRange) {
      store_element(
          least + static_cast<long double>(bits % static_cast<uint64_t>(std::min(width, 0x1p63))),
          dtype, &data[at]);
    } else {
      std::memcpy(&data[at], &bits, type.size);
    }
  }
  return data;
}

bool perturb(std::span<std::byte> bytes, DataType dtype, uint64_t seed) {
  if (!is_floating(dtype)) return false;
  bool changed = false;
  const TypeTraits& type = traits(dtype);
  std::mt19937_64 random(seed);
  for (size_t at = 0; at + type.size <= bytes.size(); at += type.size) {
    const auto value = static_cast<double>(load_element(&bytes[at], type));
    if (random() % 2 == 0 || !std::isfinite(value) || value == std::trunc(value)) continue;
    bytes[at] ^= std::byte{1};
    changed = true;
  }
  return changed;
}

}  // namespace lwstune::internal
