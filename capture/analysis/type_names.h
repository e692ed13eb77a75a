// The names of types.
#pragma once

#include "spec/source/outline.h"

namespace lwstune::internal::inline capture {

// A qualifier, an address space or a storage class.
bool is_qualifier(const std::string& word);
// A word of one of the language's own types, such as `unsigned`, `float4` or `image2d_t`.
bool is_built_in_type(const std::string& word);

// What a type's name stands for, through typedefs: "float4" for "realV". It stops at a name that
// has no one plain meaning.
std::string underlying_type(const std::vector<LiveCode>& readings, std::string name);

}  // namespace lwstune::internal::inline capture
