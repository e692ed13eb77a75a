// The contents of a user's buffers, as numbers.
#pragma once

#include <span>

#include "spec/values/data_type.h"

namespace lwstune::internal::inline spec {

// NaN in every floating-point type, so an element that was never written agrees with no number.
constexpr std::byte kPoison{0xff};

inline bool is_floating(DataType type) { return traits(type).encoding == Encoding::kFloat; }

bool fits(long double value, DataType dtype);
// Refuses a value that the type cannot hold.
void check_fits(long double value, DataType type);
// A long double holds every value of every type exactly.
long double load_element(const std::byte* from, const TypeTraits& type);
void store_element(long double value, DataType type, std::byte* to);

// Changes one bit of about half of the floating-point numbers: the last for `bit` 0, and at most
// the third of the fraction. Whole numbers stay, since they may be indices. Returns whether any
// changed.
bool perturb(std::span<std::byte> bytes, DataType type, int bit, uint64_t seed);

}  // namespace lwstune::internal::inline spec
