#include "boards/host/core_choice.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline boards {

Cores choose_cores(const std::string& wanted, const Cores& big, const Cores& allowed) {
  const std::string name = lowercase(trimmed(wanted));
  if (name == "all") return allowed;
  if (!name.empty() && name != "big" && name != "little") {
    if (name.find_first_not_of("0123456789,- ") != std::string::npos) {
      reject("'{}' is not big, little, all, or a list such as 4-5,7", name);
    }
    Cores listed = parse_cores(name);
    if (std::ranges::includes(allowed, listed)) return listed;
    reject("this process may run only on {}", format_cores(allowed));
  }
  if (big.empty()) return allowed;
  Cores chosen = allowed;
  std::erase_if(chosen, [&](int core) { return big.contains(core) == (name == "little"); });
  if (!chosen.empty()) return chosen;
  if (name.empty()) return allowed;
  reject("this process may run only on {}, and none of those is {}", format_cores(allowed), name);
}

}  // namespace lwstune::internal::inline boards
