// How a kernel's source uses each name, as far as that can be told without its preprocessor.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace lwstune::internal {

using Names = std::set<std::string, std::less<>>;

struct MacroUses {
  Names read_values;
  Names read_in_code;                 // outside #if, where an undefined name is an error
  std::multiset<std::string> tested;  // only for whether they are defined
  Names defaulted;                    // under #ifndef
  // Where nothing can keep the source from it, with the text that the name gets.
  std::map<std::string, std::string> overridden;
};

// `given` are the macros that the build defines. The sources are the first of `files`.
MacroUses find_macro_uses(Names given, const std::vector<std::string>& files);

}  // namespace lwstune::internal
