#include "spec/source/reach.h"

#include <set>

namespace lwstune::internal::inline spec {

std::vector<ReachedCode> code_reached_from(const Outline& outline, const std::string& kernel) {
  std::vector<ReachedCode> reached;
  std::set<std::string> names;
  const auto reach = [&](const std::string& name, const std::string& through) {
    const auto [first, last] = outline.functions.equal_range(name);
    if (first == last || !names.insert(name).second) return;
    for (auto one = first; one != last; ++one) reached.push_back({one->second.whole, through});
  };
  reach(kernel, "");
  for (const TokenSpan other : outline.others) reached.push_back({other, ""});
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto [tokens, through] = ReachedCode(reached[i]);
    for (const std::string& token : tokens) reach(token, through.empty() ? token : through);
  }
  return reached;
}

std::string use_of(const std::string& what, const ReachedCode& where) {
  return "it uses " + what + (where.through.empty() ? "" : ", through " + where.through);
}

}  // namespace lwstune::internal::inline spec
