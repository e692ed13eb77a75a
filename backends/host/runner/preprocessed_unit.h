// A translation unit after the preprocessor. No macro is left in it, so where two settings' units
// begin alike, that part means the same in both, whatever the parameters do to the headers.
#pragma once

#include <string>
#include <vector>

namespace lwstune::internal::inline backends {

struct PreprocessedUnit {
  // `file` is the name that the preprocessor knew the source by, which is left out.
  PreprocessedUnit(std::string_view output, std::string_view file);

  std::string text;  // its line markers do not nest, so that any part can stand alone
  // In order: the ends of headers at which no declaration, bracket or pragma is open.
  std::vector<size_t> cuts;
};

}  // namespace lwstune::internal::inline backends
