// People bring expressions from kernels and from Python tuners, so the grammar is C's operators and
// Python's together. No expression library takes both.
#pragma once

#include "spec/expression/scope.h"

namespace lwstune::internal::inline spec {

// Whether a quotient of two whole numbers is truncated, and the result must be whole.
enum class Arithmetic { kInteger, kFloating };

struct Comparisons {
  bool has_chain = false;
  // As in "a < b == c", which keeps C's meaning, "(a < b) == c", but may have been meant as a
  // chain.
  bool mixes_kinds = false;
};

struct ParsedExpression {
  Tree tree;
  Comparisons comparisons;
};

// A failure quotes the text.
ParsedExpression parse_expression(const std::string& text, const NameScope& scope,
                                  Arithmetic arithmetic);

}  // namespace lwstune::internal::inline spec
