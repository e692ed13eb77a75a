// How a kernel's source uses each name, in any arm of its conditionals.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace lwstune::internal::inline spec {

using Names = std::set<std::string, std::less<>>;

struct MacroUses {
  Names read_values;
  Names read_in_code;                 // outside #if, where an undefined name is an error
  std::multiset<std::string> tested;  // only for whether they are defined
  Names defaulted;                    // under #ifndef
};

// Of `names`, or of every name if that is empty.
MacroUses find_macro_uses(const Names& names, const std::vector<std::string>& files);

}  // namespace lwstune::internal::inline spec
