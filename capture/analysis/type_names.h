// The names of types.
#pragma once

#include <map>

#include "capture/analysis/outline.h"

namespace lwstune::internal {

// A qualifier, an address space or a storage class.
bool is_qualifier(const std::string& word);
// A word of one of the language's own types, such as `unsigned`, `float4` or `image2d_t`.
bool is_built_in_type(const std::string& word);

// The names that typedefs give, each with the tokens between `typedef` and the semicolon.
std::multimap<std::string, TokenSpan> typedefs_in(const LiveCode& code);

// What a type's name stands for, through typedefs: "float4" for "realV". It stops at a name that
// has no one plain meaning.
std::string underlying_type(const std::vector<LiveCode>& readings, std::string name);

}  // namespace lwstune::internal
