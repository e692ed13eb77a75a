// What a program declares at its top level.
#pragma once

#include <map>

#include "spec/source/readings.h"

namespace lwstune::internal::inline spec {

// It points into the code that it was made from.
struct Outline {
  struct Function {
    TokenSpan whole;
    TokenSpan parameters;
    TokenSpan body;
    bool has_body = false;
  };
  std::multimap<std::string, Function> functions;
  std::vector<TokenSpan> others;  // types, variables, and what is not plainly one function
};

// Fails if the brackets do not pair up.
Outline outline_of(const LiveCode& code);

// The names that typedefs give, each with the tokens between `typedef` and the semicolon.
std::multimap<std::string, TokenSpan> typedefs_in(const LiveCode& code);

// Takes any __attribute__((...)) that come next, and gives their tokens.
Tokens take_attributes(TokenCursor& cursor);

}  // namespace lwstune::internal::inline spec
