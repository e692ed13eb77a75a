#include "spec/source/condition.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <map>

namespace lwstune::internal::inline spec {
namespace {

using Number = std::optional<int64_t>;

// Larger values could overflow, or depend on whether they are unsigned.
constexpr int64_t kLargestKnown = INT32_MAX;
constexpr size_t kMostConditionTokens = 4096;

Number arithmetic(const std::string& op, int64_t a, int64_t b) {
  if (op == "/") return b == 0 ? Number() : a / b;
  if (op == "%") return b == 0 ? Number() : a % b;
  if (op == "<<" || op == ">>")
    return b < 0 || b > 31 ? Number() : op == "<<" ? a * (int64_t{1} << b) : a >> b;
  const std::map<std::string_view, int64_t> results{
      {"*", a * b},   {"+", a + b},   {"-", a - b},   {"<", a < b}, {">", a > b}, {"<=", a <= b},
      {">=", a >= b}, {"==", a == b}, {"!=", a != b}, {"&", a & b}, {"^", a ^ b}, {"|", a | b}};
  return results.at(op);
}

Number combined(const std::string& op, Number a, Number b) {
  if (op == "&&") return a == 0 || b == 0 ? 0 : a && b ? Number(1) : Number();
  if (op == "||")
    return a.value_or(0) != 0 || b.value_or(0) != 0 ? 1 : a && b ? Number(0) : Number();
  return a && b ? arithmetic(op, *a, *b) : Number();
}

class ConditionParser {
 public:
  explicit ConditionParser(const Tokens& tokens) : tokens_(tokens) {}

  Number parse() {
    const Number value = choice();
    return is_malformed_ || at_ != tokens_.size() ? Number() : value;
  }

 private:
  bool take(std::string_view token) {
    const bool is_next = at_ < tokens_.size() && tokens_[at_] == token;
    at_ += is_next ? 1 : 0;
    return is_next;
  }
  void expect(std::string_view token) { is_malformed_ = !take(token) || is_malformed_; }

  Number checked(Number value) const {
    const auto is_unsigned = [](const std::string& token) {
      return std::isdigit(static_cast<unsigned char>(token[0])) != 0 &&
             token.find_first_of("uU") != std::string::npos;
    };
    if (!value || std::abs(*value) > kLargestKnown ||
        (*value < 0 && std::ranges::any_of(tokens_, is_unsigned))) {
      return std::nullopt;
    }
    return value;
  }

  Number choice() {
    const Number condition = binary(1);
    if (!take("?")) return condition;
    const Number yes = choice();
    expect(":");
    const Number no = choice();
    return !condition ? Number() : *condition != 0 ? yes : no;
  }

  Number binary(int least) {
    static const std::map<std::string, int> kPrecedence{
        {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
        {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
        {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
    Number value = checked(unary());
    while (at_ < tokens_.size()) {
      const auto op = kPrecedence.find(tokens_[at_]);
      if (op == kPrecedence.end() || op->second < least) break;
      ++at_;
      value = checked(combined(op->first, value, binary(op->second + 1)));
    }
    return value;
  }

  Number unary() {
    if (take("+")) return unary();
    if (take("!")) return combined("==", checked(unary()), 0);
    if (take("-")) return combined("-", 0, checked(unary()));
    if (take("~")) return combined("-", -1, checked(unary()));
    if (take("(")) {
      const Number value = choice();
      expect(")");
      return value;
    }
    if (at_ == tokens_.size()) {
      is_malformed_ = true;
      return std::nullopt;
    }
    const std::string& token = tokens_[at_++];
    char* end = nullptr;
    const int64_t value = std::strtoll(token.c_str(), &end, 0);
    const bool is_whole = std::string_view(end).find_first_not_of("uUlL") == std::string_view::npos;
    return end != token.c_str() && is_whole ? Number(value) : Number();
  }

  const Tokens& tokens_;
  size_t at_ = 0;
  bool is_malformed_ = false;
};

}  // namespace

std::optional<int64_t> evaluate_constant(const Tokens& tokens) {
  if (tokens.size() > kMostConditionTokens) return std::nullopt;
  return ConditionParser(tokens).parse();
}

}  // namespace lwstune::internal::inline spec
