// Rewrites a Python expression of parameters as a suite's, with the same value for every candidate.
// The two differ in `/`, in `%` of negative numbers, and in how `&` and `|` bind.
#pragma once

#include "formats/t1/python/evaluate.h"

namespace lwstune::internal::inline formats::python {

// Both fail for what a suite cannot say.
std::string translate(const Node& node, const Names& names);
// As int() of it, and in parentheses unless it can be a factor as it is.
std::string translate_size(const Node& node, const Names& names);

}  // namespace lwstune::internal::inline formats::python
