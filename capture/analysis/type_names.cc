#include "capture/analysis/type_names.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace lwstune::internal {

std::string underlying_type(const LiveCode& code, std::string name) {
  const Tokens& all = code.tokens;
  for (std::set<std::string> seen; seen.insert(name).second;) {
    std::set<std::string> meanings;
    const auto [first, last] = code.macros.equal_range(name);
    for (auto macro = first; macro != last; ++macro) meanings.insert(join(macro->second, " "));
    for (auto at = all.begin(); (at = std::find(at, all.end(), "typedef")) != all.end(); ++at) {
      const auto end = std::find(at, all.end(), ";");
      if (end - at > 2 && end[-1] == name) meanings.insert(join(std::span(at + 1, end - 1), " "));
    }
    if (meanings.size() == 1) name = *meanings.begin();
  }
  return name;
}

}  // namespace lwstune::internal
