#include "spec/expression/tree.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

bool is_whole(double value) {
  return std::abs(value) <= kLargestWhole &&
         value == static_cast<double>(static_cast<int64_t>(value));
}

// Exact where a quotient in floating point could round to a whole number.
double divide(Operation operation, double a, double b) {
  using enum Operation;
  if (b == 0) return NAN;
  if (operation == kDivide) return a / b;
  if (!is_whole(a) || !is_whole(b)) {
    if (operation == kRemainder) return std::fmod(a, b);
    if (operation == kTruncatedDivide) return a / b;
    return operation == kFloorDivide ? std::floor(a / b) : std::ceil(a / b);
  }
  // Many processors divide 32 bits three times as fast.
  const bool is_small = a >= 0 && b > 0 && std::max(a, b) <= UINT32_MAX;
  const int64_t quotient = is_small ? static_cast<uint32_t>(a) / static_cast<uint32_t>(b)
                                    : static_cast<int64_t>(a) / static_cast<int64_t>(b);
  const int64_t rest = static_cast<int64_t>(a) - quotient * static_cast<int64_t>(b);
  if (operation == kRemainder) return static_cast<double>(rest);
  const bool is_negative = (a < 0) != (b < 0);
  if (rest != 0 && operation == kFloorDivide && is_negative)
    return static_cast<double>(quotient - 1);
  if (rest != 0 && operation == kCeilDivide && !is_negative)
    return static_cast<double>(quotient + 1);
  return static_cast<double>(quotient);
}

double on_bits(Operation operation, double a, double b) {
  if (!is_whole(a) || !is_whole(b)) return NAN;
  const auto x = static_cast<int64_t>(a);
  const auto y = static_cast<int64_t>(b);
  if (operation == Operation::kShiftLeft)
    return std::floor(std::ldexp(a, static_cast<int>(std::clamp<int64_t>(y, -99, 99))));
  return static_cast<double>(operation == Operation::kBitAnd ? x & y : x | y);
}

double apply(Operation operation, double a, double b) {
  using enum Operation;
  switch (operation) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a * b;
    case kPower:
      return a == 0 && b < 0 ? NAN : std::pow(a, b);
    case kShiftLeft:
    case kBitAnd:
    case kBitOr:
      return on_bits(operation, a, b);
    case kLess:
      return a < b ? 1 : 0;
    case kLessOrEqual:
      return a <= b ? 1 : 0;
    case kEqual:
      return a == b ? 1 : 0;
    case kMin:
      return std::min(a, b);
    case kMax:
      return std::max(a, b);
    case kLog2:
      return a > 0 ? std::log2(a) : NAN;
    default:
      return divide(operation, a, b);
  }
}

// Most are leaves, which are not worth a call.
inline double operand_value(const Node& node, std::span<const int64_t> variables) {
  if (node.operation == Operation::kConstant) return node.constant;
  if (node.operation == Operation::kVariable && node.choices.empty())
    return static_cast<double>(variables[node.place]);
  return evaluate_tree(node, variables);
}

}  // namespace

double text_code(std::string_view text) {
  // Between 2^100 and 2^101, where no parameter's number lies.
  const uint64_t hash = std::stoull(hash_text(text), nullptr, 16);
  return std::ldexp(static_cast<double>(hash >> 12 | uint64_t{1} << 52), 48);
}

Tree constant_node(double value, ValueKind kind) {
  return std::make_shared<Node>(Node{.kind = kind, .constant = value});
}

double evaluate_tree(const Node& node, std::span<const int64_t> variables) {
  if (node.operation == Operation::kConstant) return node.constant;
  if (node.operation == Operation::kVariable) {
    const int64_t value = variables[node.place];
    if (node.choices.empty()) return static_cast<double>(value);
    return value >= 0 && value < std::ssize(node.choices) ? node.choices[value] : NAN;
  }
  const double a = operand_value(*node.operands[0], variables);
  if (!std::isfinite(a)) return a;
  if (node.operation == Operation::kChoose)
    return evaluate_tree(*node.operands[a != 0 ? 1 : 2], variables);
  const double b = node.operands.size() > 1 ? operand_value(*node.operands[1], variables) : 0;
  if (!std::isfinite(b)) return b;
  const double result = apply(node.operation, a, b);
  return node.kind == ValueKind::kWhole && std::abs(result) > kLargestWhole ? INFINITY : result;
}

Tree substituted(const Tree& tree, std::span<const Tree> by_place) {
  const auto is_constant = [](const Tree& one) { return one->operation == Operation::kConstant; };
  if (is_constant(tree)) return tree;
  if (tree->operation == Operation::kVariable) {
    const Tree& meaning = by_place[tree->place];
    if (!meaning || tree->choices.empty()) return meaning ? meaning : tree;
    return constant_node(tree->choices.at(static_cast<size_t>(meaning->constant)), tree->kind);
  }
  Node node = *tree;
  for (Tree& operand : node.operands) operand = substituted(operand, by_place);
  if (std::ranges::all_of(node.operands, is_constant))
    return constant_node(evaluate_tree(node, {}), node.kind);
  const Tree& first = node.operands[0];
  if (node.operation == Operation::kChoose && is_constant(first) && std::isfinite(first->constant))
    return node.operands[first->constant != 0 ? 1 : 2];
  return std::make_shared<Node>(std::move(node));
}

}  // namespace lwstune::internal::inline spec
