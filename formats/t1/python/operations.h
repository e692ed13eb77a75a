// Python's operators and functions, on values. Integers have 64 bits, and fail past that.
#pragma once

#include "formats/t1/python/syntax.h"

namespace lwstune::internal::inline formats::python {

// As many as a parameter may have values.
constexpr size_t kLongestList = 1000000;

bool is_true(const Value& value);
// Both fail for a value of another type.
int64_t as_integer(const Value& value);
const Value& as_sequence(const Value& value);
void check_length(double length);

Value apply_unary(std::string_view word, const Value& a);
Value apply_binary(std::string_view word, const Value& a, const Value& b);
bool compare(std::string_view word, const Value& a, const Value& b);
Value element_of(const Value& list, const Value& index);
// `arguments` is a list.
Value call(const std::string& function, const Value& arguments);

}  // namespace lwstune::internal::inline formats::python
