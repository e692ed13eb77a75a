// Kernel Tuner and KTT hand a T1 file's expressions to Python. lwstune runs no code from a file, so
// it reads the part of Python that such files use: arithmetic, lists and comprehensions.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/json.h"

namespace lwstune::internal::inline formats::python {

// An integer, a float, a string or a list. True and False are 1 and 0, and a tuple is a list.
using Value = Json;

struct Node {
  enum class Kind {
    kLiteral,
    kName,
    kList,
    kComprehension,  // the element, then each clause; `words` has a loop's variable, or "" for `if`
    kUnary,
    kBinary,      // `and` and `or` too
    kComparison,  // a chain, with `words` between its parts
    kChoice,      // the condition first
    kCall,
    kIndex,
  };

  Kind kind = Kind::kLiteral;
  std::string word{};  // the name, the operator, or the function without its module
  std::vector<Node> parts{};
  std::vector<std::string> words{};
  Value literal{};
  int depth = 1;
};

Node parse(std::string_view text);

}  // namespace lwstune::internal::inline formats::python
