#include "formats/t1/python/syntax.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline formats::python {
namespace {

constexpr int kDeepestNesting = 100;
// A long sum is a deep tree.
constexpr int kDeepestTree = 1000;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}
bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool begins_number(std::string_view text) {
  return !text.empty() &&
         (is_digit(text[0]) || (text.size() > 1 && text[0] == '.' && is_digit(text[1])));
}

// A word takes its dots with it, as in math.ceil.
size_t token_length(std::string_view rest) {
  if (rest[0] == '\'' || rest[0] == '"') {
    const size_t end = rest.find(rest[0], 1);
    if (end == std::string_view::npos) reject("a quote is not closed");
    return end + 1;
  }
  if (is_word_character(rest[0]) || begins_number(rest)) {
    const bool is_decimal = begins_number(rest) && !rest.starts_with("0x");
    const auto goes_on = [&](size_t i) {
      const bool is_sign =
          (rest[i] == '-' || rest[i] == '+') && (rest[i - 1] == 'e' || rest[i - 1] == 'E');
      return is_word_character(rest[i]) || rest[i] == '.' || (is_decimal && is_sign);
    };
    size_t length = 1;
    while (length < rest.size() && goes_on(length)) ++length;
    return length;
  }
  for (const char* pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (rest.starts_with(pair)) return 2;
  }
  // All of a character that is not ASCII, for the message.
  size_t length = 1;
  while (length < rest.size() && (rest[length] & 0xC0) == 0x80) ++length;
  return length;
}

Value number_of(std::string_view token) {
  std::string digits = lowercase(token);
  std::erase(digits, '_');
  const char* end = digits.data() + digits.size();
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  int64_t whole = 0;
  const auto as_whole = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, whole, base);
  if (as_whole.ptr == end && as_whole.ec == std::errc()) return whole;
  if (as_whole.ptr == end) reject("{} does not fit 64 bits", token);
  double fraction = 0;
  const auto as_fraction = std::from_chars(digits.data(), end, fraction);
  if (as_fraction.ptr != end || as_fraction.ec != std::errc()) reject("{} is not a number", token);
  return fraction;
}

// By recursive descent. Each function takes the operators that bind one step more tightly.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  Node parse() { return sequence(""); }

 private:
  using enum Node::Kind;
  using Level = Node (Parser::*)();
  using Words = std::initializer_list<std::string_view>;

  std::string advance() {
    std::string taken(next_);
    rest_ = trimmed(rest_);
    next_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
    rest_.remove_prefix(next_.size());
    return taken;
  }
  bool is_next(Words wanted) const { return std::ranges::count(wanted, next_) > 0; }
  bool takes(std::string_view wanted) {
    if (next_ != wanted) return false;
    advance();
    return true;
  }
  void expect(std::string_view wanted) {
    if (takes(wanted)) return;
    if (next_.empty()) reject("'{}' is missing", wanted);
    fail_unexpected();
  }
  [[noreturn]] void fail_unexpected() const {
    if (next_.empty()) reject("it ends too early");
    const bool is_from_c = is_next({"&&", "||", "!"});
    reject("'{}' is not expected{}", next_, is_from_c ? "; Python has and, or and not" : "");
  }

  static void append(Node& node, Node part) {
    node.depth = std::max(node.depth, part.depth + 1);
    if (node.depth > kDeepestTree) reject("it has more than {} operators in a row", kDeepestTree);
    node.parts.push_back(std::move(part));
  }
  template <class... Parts>
  static Node make(Node::Kind kind, std::string word, Parts... parts) {
    Node node{kind, std::move(word)};
    (append(node, std::move(parts)), ...);
    return node;
  }

  Node nested(Level level) {
    if (++nesting_ > kDeepestNesting) reject("it is nested more than {} deep", kDeepestNesting);
    Node node = (this->*level)();
    --nesting_;
    return node;
  }

  // Up to and with `end`. One item with no comma is itself, unless `is_list`.
  Node sequence(std::string_view end, bool is_list = false) {
    Node list{kList};
    while (!takes(end)) {
      Node item = nested(&Parser::choice);
      if (list.parts.empty() && next_ == "for") {
        Node loops = comprehension(std::move(item));
        expect(end);
        return loops;
      }
      append(list, std::move(item));
      if (takes(",")) {
        is_list = true;
      } else if (next_ != end) {
        expect(end);
      }
    }
    if (is_list || list.parts.size() != 1) return list;
    return std::move(list.parts[0]);
  }

  Node comprehension(Node element) {
    Node node = make(kComprehension, "", std::move(element));
    while (is_next({"for", "if"})) {
      if (std::ssize(node.words) == kDeepestNesting) reject("it has too many clauses");
      const bool is_loop = advance() == "for";
      node.words.push_back(is_loop ? name() : "");
      if (is_loop) expect("in");
      append(node, nested(&Parser::disjunction));
    }
    return node;
  }

  Node choice() {
    Node first = disjunction();
    if (!takes("if")) return first;
    Node condition = disjunction();
    expect("else");
    return make(kChoice, "", std::move(condition), std::move(first), nested(&Parser::choice));
  }

  Node from_left(Words operators, Level operand) {
    Node node = (this->*operand)();
    while (is_next(operators)) {
      std::string word = advance();
      node = make(kBinary, std::move(word), std::move(node), (this->*operand)());
    }
    return node;
  }

  Node disjunction() { return from_left({"or"}, &Parser::conjunction); }
  Node conjunction() { return from_left({"and"}, &Parser::negation); }
  Node negation() {
    return takes("not") ? make(kUnary, "not", nested(&Parser::negation)) : comparison();
  }

  Node comparison() {
    Node chain = make(kComparison, "", bit_or());
    while (is_next({"<", ">", "<=", ">=", "==", "!=", "in", "not"})) {
      // It is translated to as many `and`s in a row.
      if (std::ssize(chain.words) == kDeepestTree)
        reject("it has more than {} operators in a row", kDeepestTree);
      chain.words.push_back(advance());
      if (chain.words.back() == "not") {
        expect("in");
        chain.words.back() = "not in";
      }
      append(chain, bit_or());
    }
    if (!chain.words.empty()) return chain;
    return std::move(chain.parts[0]);
  }

  Node bit_or() { return from_left({"|"}, &Parser::bit_xor); }
  Node bit_xor() { return from_left({"^"}, &Parser::bit_and); }
  Node bit_and() { return from_left({"&"}, &Parser::shift); }
  Node shift() { return from_left({"<<", ">>"}, &Parser::sum); }
  Node sum() { return from_left({"+", "-"}, &Parser::product); }
  Node product() { return from_left({"*", "/", "//", "%"}, &Parser::unary); }

  Node unary() {
    if (!is_next({"-", "+", "~"})) return power();
    std::string sign = advance();
    return make(kUnary, std::move(sign), nested(&Parser::unary));
  }

  Node power() {
    Node base = atom();
    while (takes("[")) {
      base = make(kIndex, "", std::move(base), nested(&Parser::choice));
      expect("]");
    }
    if (!takes("**")) return base;
    return make(kBinary, "**", std::move(base), nested(&Parser::unary));
  }

  std::string name() {
    if (next_.empty() || !is_word_character(next_[0]) || begins_number(next_) ||
        is_next({"and", "or", "not", "in", "if", "else", "for", "lambda"})) {
      fail_unexpected();
    }
    return advance();
  }

  Node atom() {
    if (takes("(")) return sequence(")");
    if (takes("[")) return sequence("]", true);
    if (takes("{")) return make(kCall, "set", sequence("}", true));
    if (begins_number(next_)) return {.literal = number_of(advance())};
    if (next_.starts_with('\'') || next_.starts_with('"')) {
      const std::string quoted = advance();
      if (quoted.find('\\') != std::string::npos) reject("a backslash in quotes is not supported");
      return {.literal = quoted.substr(1, quoted.size() - 2)};
    }
    // People who write JSON also write them in lower case.
    if (is_next({"True", "False", "true", "false"}))
      return {.literal = int64_t{lowercase(advance()) == "true" ? 1 : 0}};
    std::string word = name();
    for (const std::string_view module : {"math.", "numpy.", "np."}) {
      if (word.starts_with(module)) word.erase(0, module.size());
    }
    if (!takes("(")) return {kName, std::move(word)};
    Node arguments = sequence(")", true);
    if (arguments.kind == kComprehension) return make(kCall, std::move(word), std::move(arguments));
    arguments.kind = kCall;
    arguments.word = std::move(word);
    return arguments;
  }

  std::string_view rest_;
  std::string_view next_;  // empty at the end
  int nesting_ = 0;
};

}  // namespace

Node parse(std::string_view text) {
  if (trimmed(text).empty()) reject("it is empty");
  return Parser(text).parse();
}

}  // namespace lwstune::internal::inline formats::python
