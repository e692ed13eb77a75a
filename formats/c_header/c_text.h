// Names, texts and expressions, as C has them.
#pragma once

#include <string>

#include "spec/expression/tree.h"

namespace lwstune::internal::inline formats {

// With _ for each character that a name cannot have.
std::string c_name(std::string_view text);
// It stays text, whatever it holds.
std::string c_string(std::string_view text);

// A double, of the array `sizes`. It sets the int `bad` where evaluate_tree() would fail.
std::string c_expression(const Node& node);
// Whether that needs <math.h>.
bool needs_math(const Node& node);

}  // namespace lwstune::internal::inline formats
