#include "spec/source/declaration.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

using Keywords = std::set<std::string_view>;

// Without the line markers that a preprocessor puts even inside a declaration.
Tokens tokens_of_code(std::string_view code) {
  Tokens tokens;
  for (const std::string_view line : split(code, "\n")) {
    if (!directive_in(line)) std::ranges::move(tokens_in(line), std::back_inserter(tokens));
  }
  return tokens;
}

Tokens without_hints(TokenSpan tokens) {
  static const Keywords kHints{"register",     "restrict", "__restrict",
                               "__restrict__", "_Nonnull", "_Nullable"};
  Tokens kept;
  for (TokenCursor cursor(tokens); !cursor.is_done();) {
    if (const std::string& token = cursor.next(); token == "__attribute__") {
      cursor.take_brackets();
    } else if (token == "[" && cursor.peek() == "[") {
      cursor.take_brackets();
      cursor.take("]");
    } else if (!kHints.contains(token)) {
      kept.push_back(token);
    }
  }
  return kept;
}

DeclaredParameter parameter_in(TokenSpan written) {
  static const Keywords kQualifiers{"const", "volatile", "struct", "union", "enum"};
  static const Keywords kTypeWords{"char",   "short",  "int",      "long",     "float",
                                   "double", "signed", "unsigned", "_Complex", "__int128"};
  const Tokens tokens = without_hints(written);
  DeclaredParameter parameter;
  for (const std::string& token : tokens) {
    const bool follows_word =
        !parameter.text.empty() && !parameter.text.ends_with(':') &&
        std::string_view("<[(").find(parameter.text.back()) == std::string::npos;
    parameter.text += (follows_word && is_identifier(token) ? " " : "") + token;
  }
  const auto first_mark = std::ranges::find_if_not(tokens, is_identifier);
  Tokens base(tokens.begin(), first_mark);
  const auto first_bracket = std::ranges::find(tokens, "[");
  const auto is_name = [&](const std::string& word) {
    return is_identifier(word) && !kQualifiers.contains(word) && !kTypeWords.contains(word);
  };
  auto last = first_bracket == tokens.begin() ? tokens.begin() : first_bracket - 1;
  if (last != tokens.begin() && *last == ")") --last;
  if (std::any_of(tokens.begin(), last, [&](auto& word) { return !kQualifiers.contains(word); }) &&
      is_name(*last)) {
    parameter.name = *last;
    if (last < first_mark) base.pop_back();
  }
  const bool is_array = first_bracket != tokens.end() && std::ranges::count(tokens, "(") == 0;
  parameter.type =
      join(base, " ") +
      std::string(std::count(tokens.begin(), first_bracket, "*") + (is_array ? 1 : 0), '*');
  return parameter;
}

// Whether a name that follows this text is being declared.
bool ends_with_a_type(std::string_view before) {
  constexpr size_t kLongestLook = 400;
  static const Keywords kBeforeACall{"return", "else", "do", "sizeof"};
  const Tokens tokens =
      tokens_of_code(before.substr(before.size() - std::min(before.size(), kLongestLook)));
  if (tokens.empty()) return false;
  const std::string& last = tokens.back();
  return is_identifier(last) ? !kBeforeACall.contains(last) : last == "*" || last == ")";
}

}  // namespace

std::optional<std::vector<DeclaredParameter>> declared_parameters(std::string_view code,
                                                                  std::string_view function) {
  for (size_t at = code.find(function); at != std::string_view::npos;
       at = code.find(function, at + 1)) {
    const Tokens tokens = tokens_of_code(code.substr(at, code.find_first_of(";{", at) - at));
    if (tokens.size() < 3 || tokens[0] != function || tokens[1] != "(" || at == 0 ||
        is_identifier("_" + std::string(1, code[at - 1])) || !ends_with_a_type(code.substr(0, at)))
      continue;
    std::vector<DeclaredParameter> parameters;
    const Status status = to_status([&] {
      for (TokenCursor list(TokenCursor(TokenSpan(tokens).subspan(1)).take_brackets());
           !list.is_done(); list.take(","))
        parameters.push_back(parameter_in(list.take_until(",")));
    });
    // In C, "f();" says nothing of the parameters.
    if (parameters.empty() && code.find(';', at) < code.find('{', at)) continue;
    std::erase_if(parameters, [](auto& one) { return one.text == "void" || one.text == "..."; });
    if (status.ok()) return parameters;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal::inline spec
