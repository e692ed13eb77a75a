#include "spec/kernel/unions.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "base/text.h"
#include "spec/kernel/variant_source.h"
#include "spec/source/outline.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

// Typedefs, tags and members that share a name are taken for one another, which errs towards a
// union.
bool is_free_of_unions(const std::string& type, const LiveCode& code,
                       const std::map<std::string, Tokens>& given,
                       const std::set<std::string_view>& written) {
  std::multimap<std::string, TokenSpan> definitions = typedefs_in(code);
  for (TokenCursor cursor(code.tokens); !cursor.is_done();) {
    if (cursor.next() != "struct") continue;
    TokenCursor rest = cursor;
    take_attributes(rest);
    const std::string& tag = rest.next();
    if (rest.peek() == "{") definitions.emplace(tag, rest.take_brackets());
  }
  definitions.insert(given.begin(), given.end());
  const std::vector<std::string_view> words = words_in(type);
  if (words.empty() || !definitions.contains(std::string(words.back()))) return false;
  Tokens pending(words.begin(), words.end());
  for (std::set<std::string> seen; !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (name == "union" || name == kUnknownToken || name.find("typeof") != name.npos) return false;
    if (!seen.insert(name).second) continue;
    // A macro has put it together, perhaps from a parameter's name in place of its value.
    if (is_identifier(name) && !written.contains(name) && !definitions.contains(name)) return false;
    for (auto [one, end] = definitions.equal_range(name); one != end; ++one)
      pending.insert(pending.end(), one->second.begin(), one->second.end());
  }
  return true;
}

}  // namespace

bool may_contain_union(const KernelVariant& variant, const std::string& type) {
  const SourceSet sources = source_set_of(variant);
  std::map<std::string, Tokens>
      given;  // all the words that each of the suite's names may stand for
  std::string text = variant.program.options + " " + join(sources.files, " ");
  const auto add = [&](const std::string& name, const ParamValue& value) {
    std::ranges::copy(tokens_in(value_text(value)), std::back_inserter(given[name]));
    text += " " + value_text(value);
  };
  for (const Parameter& parameter : variant.params) {
    for (const auto& [place, meaning] : parameter.choices) add(parameter.name, meaning);
  }
  for (const Macro& macro : variant.macros) add(macro.name, macro.constant);
  const std::vector<std::string_view> words = words_in(text);
  const std::set<std::string_view> written(words.begin(), words.end());
  if (!written.contains("union")) return false;
  bool is_free = false;
  std::ignore = to_status([&] {
    is_free = all_readings(sources, Excess::kReadEveryArm, [&](const LiveCode& code) {
      return is_free_of_unions(type, code, given, written);
    });
  });
  return !is_free;
}

}  // namespace lwstune::internal::inline spec
