// The part of Python's literals that a NumPy header can use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline spec {

struct PythonLiteral {
  enum class Kind { kNone, kBool, kInteger, kString, kTuple, kList, kDict };

  Kind kind = Kind::kNone;
  int64_t number = 0;
  std::string text{};                  // an escape such as \t or \xe9 may become '?'
  std::vector<PythonLiteral> items{};  // of a dict, each key and then its value
};

// Empty for text that is not one literal.
std::optional<PythonLiteral> parse_python_literal(std::string_view text);

}  // namespace lwstune::internal::inline spec
