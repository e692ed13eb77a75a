#pragma once

#include <string>
#include <string_view>

namespace lwstune::internal {

struct Comparisons {
  bool has_chain = false;
  // As in "a < b == c", which keeps C's meaning, "(a < b) == c", but may have been meant as a
  // chain.
  bool mixes_kinds = false;
};

// Writes "a <= b < c" as "(a <= b && b < c)", and "a == b == c" likewise. Text that is no
// expression is left for the parser to refuse.
std::string with_chains_expanded(std::string_view expression, Comparisons& found);

}  // namespace lwstune::internal
