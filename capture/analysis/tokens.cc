#include "capture/analysis/tokens.h"

#include <re2/re2.h>

#include "base/error.h"

namespace lwstune::internal {
namespace {

int bracket_step(std::string_view token) {
  if (token == "(" || token == "[" || token == "{") return 1;
  return token == ")" || token == "]" || token == "}" ? -1 : 0;
}

}  // namespace

Tokens tokens_in(std::string_view line) {
  static const RE2 kToken(
      R"([\s\v]*(\.?\d(?:[eEpP][-+]|[\w.])*|[\w$]+|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|)"
      R"(<<=?|>>=?|\.\.\.|##|&&|\|\||\+\+|--|->|<%|%>|%:|<:|:>|[-+*/%&|^<>=!]=|[^\s\v]))",
      RE2::Latin1);
  Tokens tokens;
  re2::StringPiece rest(line.data(), line.size());
  for (std::string token; RE2::Consume(&rest, kToken, &token);) tokens.push_back(token);
  return tokens;
}

const std::string& TokenCursor::peek(size_t ahead) const {
  static const std::string kNone;
  return ahead < rest_.size() ? rest_[ahead] : kNone;
}

const std::string& TokenCursor::next() {
  if (is_done()) reject("it ends too soon");
  const std::string& token = rest_.front();
  rest_ = rest_.subspan(1);
  return token;
}

bool TokenCursor::take(std::string_view token) {
  if (peek() != token) return false;
  next();
  return true;
}

void TokenCursor::expect(std::string_view token) {
  if (!take(token)) reject("'{}' stands where '{}' was expected", peek(), token);
}

TokenSpan TokenCursor::take_brackets() {
  const TokenSpan start = rest_;
  if (bracket_step(next()) != 1) reject("'{}' stands where a bracket was expected", start[0]);
  for (int depth = 1; depth > 0;) depth += bracket_step(next());
  return start.subspan(1, start.size() - rest_.size() - 2);
}

TokenSpan TokenCursor::take_until(std::string_view end) {
  const TokenSpan start = rest_;
  while (!is_done() && peek() != end) {
    if (bracket_step(peek()) == 1) {
      take_brackets();
    } else {
      next();
    }
  }
  return start.first(start.size() - rest_.size());
}

}  // namespace lwstune::internal
