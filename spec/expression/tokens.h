#pragma once

#include <string_view>
#include <vector>

#include "spec/expression/tree.h"

namespace lwstune::internal::inline spec {

struct Token {
  std::string_view text;  // empty at the end
  Tree literal{};         // of a number, or of text in quotes

  bool is_word() const;
};

// The last is the end. Any character that begins nothing else is a token of its own.
std::vector<Token> tokens_of(std::string_view text);

}  // namespace lwstune::internal::inline spec
