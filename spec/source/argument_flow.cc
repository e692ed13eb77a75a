#include "spec/source/argument_flow.h"

#include <algorithm>
#include <utility>

#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

struct CallPlace {
  std::string callee;  // empty for brackets that are no call's
  size_t place = 0;
};

std::vector<CallPlace> uses_as_argument(TokenSpan body, const std::string& name) {
  const auto at = [&](size_t i) { return i < body.size() ? std::string_view(body[i]) : ""; };
  std::vector<CallPlace> uses;
  std::vector<CallPlace> open(1);
  for (size_t i = 0; i < body.size(); ++i) {
    if (bracket_step(at(i)) == 1)
      open.push_back({std::string(at(i) == "(" && is_identifier(at(i - 1)) ? at(i - 1) : "")});
    if (bracket_step(at(i)) == -1) open.pop_back();
    if (at(i) == ",") ++open.back().place;
    if (at(i) != name || at(i - 1) == "." || at(i - 1) == "->") continue;
    // Macros put brackets round their arguments.
    size_t extra = 0;
    while (at(i - extra - 1) == "(" && at(i + extra + 1) == ")" &&
           !is_identifier(at(i - extra - 2)))
      ++extra;
    const std::string_view before = at(i - extra - 1);
    const std::string_view after = at(i + extra + 1);
    const bool is_whole = (before == "(" || before == ",") && (after == ")" || after == ",");
    uses.push_back(is_whole ? open[open.size() - 1 - extra] : CallPlace());
  }
  return uses;
}

// Empty if there is none.
std::string parameter_at(TokenSpan parameters, size_t place) {
  TokenCursor list(parameters);
  for (; place > 0; --place, list.take(",")) list.take_until(",");
  std::string name;
  for (TokenCursor one(list.take_until(",")); take_attributes(one), !one.is_done();)
    name = one.next();
  return name;
}

}  // namespace

std::set<std::string> calls_reached(const Outline& outline, const std::string& function,
                                    const std::string& parameter) {
  std::set<std::string> calls;
  std::vector<std::pair<const Outline::Function*, std::string>> reached;
  for (auto [one, end] = outline.functions.equal_range(function); one != end; ++one)
    reached.emplace_back(&one->second, parameter);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const auto& [callee, place] :
         uses_as_argument(reached[i].first->body, reached[i].second)) {
      bool has_body = false;
      for (auto [one, end] = outline.functions.equal_range(callee); one != end; ++one) {
        has_body = has_body || one->second.has_body;
        const std::pair next(&one->second, parameter_at(one->second.parameters, place));
        if (std::ranges::count(reached, next) == 0) reached.push_back(next);
      }
      if (!has_body) calls.insert(callee);
    }
  }
  return calls;
}

}  // namespace lwstune::internal::inline spec
