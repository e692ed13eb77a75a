// The contents of a user's buffers, as numbers.
#pragma once

#include <span>

#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

// NaN in every floating-point type, so an element that was never written agrees with no number.
constexpr std::byte kPoison{0xff};

bool fits(long double value, DataType dtype);
// Refuses a value that the type cannot hold.
void check_fits(long double value, DataType type);
void store_element(long double value, DataType type, std::byte* to);

// `seed` tells one buffer's random contents from another's.
std::vector<std::byte> make_contents(const Contents& contents, DataType type, int64_t bytes,
                                     uint64_t seed);

// Empty if all elements agree: |actual - expected| <= tolerance * max(1, |expected|), or both NaN.
// Otherwise it describes the first that does not. `first` is the index of the first element given.
std::string disagreement(std::span<const std::byte> actual, const std::byte* expected,
                         DataType type, double tolerance, int64_t first);

bool all_nan(std::span<const std::byte> bytes, DataType type);

}  // namespace lwstune::internal
