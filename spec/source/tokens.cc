#include "spec/source/tokens.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"

namespace lwstune::internal::inline spec {
namespace {

// Of the token that `text` begins with.
size_t token_length(std::string_view text) {
  const auto at = [&](size_t i) {
    return static_cast<unsigned char>(i < text.size() ? text[i] : 0);
  };
  const auto is_word = [&](size_t i) {
    return at(i) < 128 && (std::isalnum(at(i)) != 0 || at(i) == '_');
  };
  size_t end = 1;
  if (std::isdigit(at(at(0) == '.' ? 1 : 0)) != 0) {
    while (is_word(end) || at(end) == '.' ||
           ((at(end) == '+' || at(end) == '-') &&
            std::string_view("eEpP").find(text[end - 1]) != text.npos))
      ++end;
  } else if (is_word(0) || at(0) == '$') {
    while (is_word(end) || at(end) == '$') ++end;
  } else if (at(0) == '"' || at(0) == '\'') {
    while (end < text.size() && at(end) != at(0)) end += at(end) == '\\' ? 2 : 1;
    ++end;
  } else if (std::ispunct(at(1)) != 0) {
    for (const std::string_view mark :
         {"<<=", ">>=", "...", "<<", ">>", "##", "&&", "||", "++", "--", "->", "<%", "%>", "%:",
          "<:",  ":>",  "-=",  "+=", "*=", "/=", "%=", "&=", "|=", "^=", "<=", ">=", "==", "!="}) {
      if (text.starts_with(mark)) return mark.size();
    }
  }
  return std::min(end, text.size());
}

}  // namespace

int bracket_step(std::string_view token) {
  if (token == "(" || token == "[" || token == "{") return 1;
  return token == ")" || token == "]" || token == "}" ? -1 : 0;
}

Tokens tokens_in(std::string_view line) {
  Tokens tokens;
  for (size_t at = 0; (at = line.find_first_not_of(" \t\n\v\f\r", at)) != line.npos;
       at += tokens.back().size())
    tokens.emplace_back(line.substr(at, token_length(line.substr(at))));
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

}  // namespace lwstune::internal::inline spec
