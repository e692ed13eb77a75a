#pragma once

#include <map>
#include <set>

#include "formats/t1/python/syntax.h"

namespace lwstune::internal::inline formats::python {

// A parameter's name stands for its value in a candidate. As in Kernel Tuner's sizes, a numeric one
// stands for the list of its values where only a list can: in max(P), min(P), len(P) and P[0].
struct Names {
  std::map<std::string, Value> constants;
  std::map<std::string, Value> parameters;
};

// Names with values that hide the others, the innermost last.
using Bindings = std::vector<std::pair<std::string, Value>>;

// Fails if it needs a parameter that has several values and is not bound, or takes too long.
Value evaluate(const Node& node, const Names& names, Bindings bindings = {});

// Those whose value in a candidate it uses. Fails for an unknown name.
std::set<std::string> parameters_of(const Node& node, const Names& names);

}  // namespace lwstune::internal::inline formats::python
