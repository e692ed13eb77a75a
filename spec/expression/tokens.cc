#include "spec/expression/tokens.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

Token number_at(std::string_view text) {
  const bool hexadecimal = lowercase(text.substr(0, 2)) == "0x" && text.size() > 2;
  uint64_t whole = 0;
  const auto [whole_end, error] = std::from_chars(text.begin() + (hexadecimal ? 2 : 0), text.end(),
                                                  whole, hexadecimal ? 16 : 10);
  double fraction = INFINITY;
  const char* end = std::from_chars(text.begin(), text.end(), fraction).ptr;
  // As a kernel would have it.
  if (!hexadecimal && end != text.end() && *end == 'f') ++end;
  if (end > whole_end) return {{text.begin(), end}, constant_node(fraction, ValueKind::kFraction)};
  if (error == std::errc::invalid_argument) return {text.substr(0, 2)};
  if (error == std::errc()) fraction = static_cast<double>(whole);
  return {
      {text.begin(), whole_end},
      constant_node(fraction, fraction > kLargestWhole ? ValueKind::kFraction : ValueKind::kWhole)};
}

Token token_at(std::string_view text) {
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1])))
    return number_at(text);
  if (is_word_part(text[0])) return {{text.begin(), std::ranges::find_if_not(text, is_word_part)}};
  if (const size_t end = text.find(text[0], 1);
      (text[0] == '\'' || text[0] == '"') && end != std::string_view::npos) {
    return {text.substr(0, end + 1),
            constant_node(text_code(text.substr(1, end - 1)), ValueKind::kText)};
  }
  constexpr std::array<std::string_view, 10> kPairs{
      "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "//", "**"};
  if (std::ranges::count(kPairs, text.substr(0, 2)) > 0) return {text.substr(0, 2)};
  // With the rest of a character in UTF-8.
  return {{text.begin(),
           std::find_if(text.begin() + 1, text.end(), [](char c) { return (c & 0xc0) != 0x80; })}};
}

}  // namespace

bool Token::is_word() const { return !text.empty() && is_word_part(text[0]) && !is_digit(text[0]); }

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  while (!(text = trimmed(text)).empty())
    text.remove_prefix(tokens.emplace_back(token_at(text)).text.size());
  tokens.emplace_back();
  return tokens;
}

}  // namespace lwstune::internal::inline spec
