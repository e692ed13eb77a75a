#include "spec/expression/parser.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "spec/expression/tokens.h"

namespace lwstune::internal::inline spec {
namespace {

// A chain's middle operands and a macro's meaning count each time, so nesting can double a tree.
constexpr size_t kMostNodes = 20000;
constexpr int kDeepestNesting = 200;

// By recursive descent. Each function takes the operators that bind one step more tightly.
class Parser {
 public:
  Parser(const std::string& text, const NameScope& scope, Arithmetic arithmetic)
      : text_(text), scope_(scope), arithmetic_(arithmetic), tokens_(tokens_of(text)) {}

  ParsedExpression parse() {
    const Tree tree = conditional();
    if (next() == ",") reject("'{}' is several expressions, not one", text_);
    if (!next().empty()) fail_unexpected();
    return {number(tree), comparisons_};
  }

 private:
  using enum Operation;
  using Level = Tree (Parser::*)();
  using Operators = std::initializer_list<std::string_view>;

  std::string_view next(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)].text;
  }

  // Empty if the next token is none of these.
  std::string_view take(Operators wanted) {
    return std::ranges::count(wanted, next()) > 0 ? tokens_[at_++].text : "";
  }
  bool takes(std::string_view wanted) { return !take({wanted}).empty(); }
  void expect(std::string_view wanted) {
    if (!takes(wanted)) fail_as(fmt::format("'{}' is missing", wanted));
  }

  [[noreturn]] void fail_as(const std::string& reason) const {
    reject("'{}' is not an expression: {}", text_, reason);
  }
  [[noreturn]] void fail_unexpected() const {
    if (next().empty()) fail_as("it ends too early");
    fail_as(fmt::format("'{}' is not expected{}", next(), next() == "^" ? "; a power is **" : ""));
  }

  Tree number(Tree tree) const {
    if (tree->kind != ValueKind::kText) return tree;
    reject("the expression '{}' takes {} for a number; compare it, as in T == 'float'", text_,
           tree->name.empty() ? "a name in quotes" : tree->name + ", whose values are names,");
  }

  Tree node(Operation operation, ValueKind kind, std::vector<Tree> operands) const {
    Node made{.operation = operation, .kind = kind, .operands = std::move(operands)};
    for (const Tree& operand : made.operands) made.size += operand->size;
    if (made.size > kMostNodes) reject("it is longer than the limit of {} terms", kMostNodes);
    return std::make_shared<Node>(std::move(made));
  }

  Tree arithmetic(Operation operation, const Tree& a, const Tree& b) const {
    ValueKind kind = std::max(number(a)->kind, number(b)->kind);
    if (arithmetic_ == Arithmetic::kFloating) kind = ValueKind::kFraction;
    if (operation == kDivide && kind == ValueKind::kWhole) operation = kTruncatedDivide;
    return node(operation, kind, {a, b});
  }
  Tree whole(Operation operation, const Tree& a, const Tree& b) const {
    return node(operation, ValueKind::kWhole, {number(a), number(b)});
  }
  Tree choose(const Tree& condition, const Tree& a, const Tree& b) const {
    return node(kChoose, std::max(a->kind, b->kind), {number(condition), a, b});
  }
  Tree equal(const Tree& a, const Tree& b) const { return node(kEqual, ValueKind::kWhole, {a, b}); }
  Tree logical_not(const Tree& a) const { return equal(number(a), zero_); }
  Tree truth(const Tree& a) const { return choose(a, one_, zero_); }
  Tree negated(const Tree& a) const { return arithmetic(kSubtract, zero_, a); }

  Tree combine(std::string_view name, const Tree& a, const Tree& b) const {
    static const std::map<std::string_view, Operation> kArithmetic{
        {"+", kAdd},       {"-", kSubtract}, {"*", kMultiply}, {"/", kDivide},
        {"%", kRemainder}, {"**", kPower},   {"min", kMin},    {"max", kMax}};
    static const std::map<std::string_view, Operation> kWhole{
        {"//", kFloorDivide}, {"ceil_div", kCeilDivide},
        {"<<", kShiftLeft},   {"&", kBitAnd},
        {"|", kBitOr},        {"<", kLess},
        {"<=", kLessOrEqual}};
    if (kArithmetic.contains(name)) return arithmetic(kArithmetic.at(name), a, b);
    if (kWhole.contains(name)) return whole(kWhole.at(name), a, b);
    if (name == ">" || name == ">=") return whole(name == ">" ? kLess : kLessOrEqual, b, a);
    if (name == ">>") return whole(kShiftLeft, a, negated(b));
    if (name == "==") return equal(a, b);
    if (name == "!=") return logical_not(equal(a, b));
    if (name == "&&") return choose(a, truth(b), zero_);
    if (name == "||") return choose(a, one_, truth(b));
    // Python's give an operand, not 0 or 1. A test is 1 already, which keeps a long list small.
    if (name == "and") return choose(a, b, zero_);
    return choose(a, is_test(*a) ? one_ : a, b);
  }

  static bool is_test(const Node& tree) {
    if (tree.operation == kChoose) return is_test(*tree.operands[1]) && is_test(*tree.operands[2]);
    if (tree.operation == kConstant) return tree.constant == 0 || tree.constant == 1;
    return tree.operation == kLess || tree.operation == kLessOrEqual || tree.operation == kEqual;
  }

  Tree nested(Level level) {
    if (++nesting_ > kDeepestNesting) reject("more than {} levels of parentheses", kDeepestNesting);
    Tree tree = (this->*level)();
    --nesting_;
    return tree;
  }

  Tree from_left(Operators names, Level operand) {
    Tree tree = (this->*operand)();
    for (std::string_view name; !(name = take(names)).empty();)
      tree = combine(name, tree, (this->*operand)());
    return tree;
  }

  Tree conditional() {
    Tree first = disjunction();
    const std::string_view form = take({"?", "if"});
    if (form.empty()) return first;
    const Tree second = nested(&Parser::conditional);
    expect(form == "?" ? ":" : "else");
    const Tree otherwise = nested(&Parser::conditional);
    return form == "?" ? choose(first, second, otherwise) : choose(second, first, otherwise);
  }

  Tree disjunction() { return from_left({"||", "or"}, &Parser::conjunction); }
  Tree conjunction() { return from_left({"&&", "and"}, &Parser::negation); }
  Tree negation() {
    return !scope_.find("not") && takes("not") ? logical_not(nested(&Parser::negation)) : bit_or();
  }
  Tree bit_or() { return from_left({"|"}, &Parser::bit_and); }
  Tree bit_and() { return from_left({"&"}, &Parser::equality); }

  // "a <= b < c" is "a <= b && b < c".
  Tree chain(Operators names, const std::function<Tree()>& operand, int& comparisons) {
    Tree left = operand();
    Tree all = left;
    for (std::string_view name; !(name = take(names)).empty(); ++comparisons) {
      const Tree right = operand();
      const Tree test = combine(name, left, right);
      all = comparisons == 0 ? test : choose(all, test, zero_);
      left = right;
    }
    comparisons_.has_chain = comparisons_.has_chain || comparisons > 1;
    return all;
  }

  Tree equality() {
    int equalities = 0;
    int ordered = 0;
    const auto order = [&] {
      int orders = 0;
      Tree tree = chain(
          {"<", ">", "<=", ">="}, [this] { return membership(); }, orders);
      ordered += orders > 0 ? 1 : 0;
      return tree;
    };
    Tree tree = chain({"==", "!="}, order, equalities);
    comparisons_.mixes_kinds = comparisons_.mixes_kinds || (ordered > 0 && ordered <= equalities);
    return tree;
  }

  Tree membership() {
    Tree value = shift();
    const bool is_negated = next() == "not" && next(1) == "in" && takes("not");
    if (!takes("in")) return value;
    const std::string_view bracket = take({"[", "(", "{"});
    if (bracket.empty()) fail_as("'in' needs a list, such as [1, 2]");
    Tree found = zero_;
    for (const Tree& item : list_until(bracket == "[" ? "]" : bracket == "(" ? ")" : "}"))
      found = choose(found, one_, equal(value, item));
    return is_negated ? logical_not(found) : found;
  }

  std::vector<Tree> list_until(std::string_view end) {
    std::vector<Tree> items;
    while (!takes(end)) {
      items.push_back(nested(&Parser::conditional));
      if (next() != end && !takes(",")) expect(end);
    }
    return items;
  }

  Tree shift() { return from_left({"<<", ">>"}, &Parser::sum); }
  Tree sum() { return from_left({"+", "-"}, &Parser::product); }
  Tree product() { return from_left({"*", "/", "//", "%"}, &Parser::unary); }

  Tree unary() {
    const std::string_view sign = take({"-", "+", "!"});
    if (sign.empty()) return power();
    Tree operand = number(nested(&Parser::unary));
    if (sign == "+") return operand;
    return sign == "-" ? negated(operand) : logical_not(operand);
  }

  Tree power() {
    const Tree base = primary();
    return takes("**") ? combine("**", base, nested(&Parser::unary)) : base;
  }

  Tree primary() {
    if (takes("(")) {
      Tree inner = nested(&Parser::conditional);
      expect(")");
      return inner;
    }
    const Token& token = tokens_[at_];
    if (!token.literal && !token.is_word()) fail_unexpected();
    ++at_;
    if (token.literal) return token.literal;
    if (takes("(")) return call(token.text, list_until(")"));
    if (Tree meaning = scope_.find(token.text)) return meaning;
    if (token.text == "true" || token.text == "True") return one_;
    if (token.text == "false" || token.text == "False") return zero_;
    reject("the expression '{}' uses the unknown name '{}'; here it may use {}", text_, token.text,
           scope_.names().empty() ? "none" : join(scope_.names(), ", "));
  }

  Tree call(std::string_view name, const std::vector<Tree>& arguments) const {
    if ((name == "min" || name == "max") && arguments.size() >= 2) {
      Tree tree = arguments[0];
      for (const Tree& other : std::span(arguments).subspan(1)) tree = combine(name, tree, other);
      return tree;
    }
    if (arguments.size() == 2 && (name == "ceil_div" || name == "round_up")) {
      const Tree steps = combine("ceil_div", arguments[0], arguments[1]);
      return name == "ceil_div" ? steps : combine("*", steps, arguments[1]);
    }
    if (arguments.size() == 1) {
      const Tree& x = number(arguments[0]);
      if (name == "abs") return combine("max", x, negated(x));
      if (name == "floor") return whole(kFloorDivide, x, one_);
      if (name == "log2") return node(kLog2, ValueKind::kFraction, {x});
      if (name == "sqrt") return combine("**", x, constant_node(0.5, ValueKind::kFraction));
    }
    // There is no ceil(), since ceil(N / 4) would round a quotient that is truncated already.
    fail_as(fmt::format(
        "there is no function {} of {} arguments; there are min, max, ceil_div and round_up of "
        "two, and abs, floor, log2 and sqrt of one",
        name, arguments.size()));
  }

  const std::string& text_;
  const NameScope& scope_;
  Arithmetic arithmetic_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  int nesting_ = 0;
  Comparisons comparisons_;
  Tree zero_ = constant_node(0);
  Tree one_ = constant_node(1);
};

}  // namespace

ParsedExpression parse_expression(const std::string& text, const NameScope& scope,
                                  Arithmetic arithmetic) {
  return Parser(text, scope, arithmetic).parse();
}

}  // namespace lwstune::internal::inline spec
