// A function's parameters, as its first declaration writes them.
#pragma once

#include <optional>

#include "spec/source/tokens.h"

namespace lwstune::internal::inline spec {

struct DeclaredParameter {
  std::string text;
  std::string name;  // empty if it has none
  // In C, where a function's type cannot be taken apart. An array counts as a pointer, and a
  // pointer to arrays as one to their elements.
  std::string type;
};

// `code` has no comments. Empty if it does not declare the function.
std::optional<std::vector<DeclaredParameter>> declared_parameters(std::string_view code,
                                                                  std::string_view function);

}  // namespace lwstune::internal::inline spec
