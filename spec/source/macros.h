// Macros, and their expansion as C defines it.
#pragma once

#include <map>
#include <optional>

#include "spec/source/tokens.h"

namespace lwstune::internal::inline spec {

struct MacroDefinition {
  std::optional<Tokens> parameters;
  bool is_variadic = false;  // its last parameter takes the remaining arguments
  Tokens body{};
};

using MacroTable = std::map<std::string, MacroDefinition>;

// From what follows the name in a #define.
MacroDefinition parse_definition(std::string_view text);

// Fails for a malformed call, or when there has been too much to expand. `steps` counts the work on
// one program, so that many calls cannot add up to more than the limit.
Tokens expand_macros(const Tokens& tokens, const MacroTable& macros, size_t& steps);

}  // namespace lwstune::internal::inline spec
