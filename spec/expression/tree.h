// An expression's syntax tree, and its value.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lwstune::internal::inline spec {

// Values are doubles, which hold integers exactly up to here.
constexpr double kLargestWhole = 9007199254740991.0;

// Text can only be compared, so it is held as a number that stands for it.
enum class ValueKind { kWhole, kFraction, kText };
double text_code(std::string_view text);

enum class Operation {
  kConstant,
  kVariable,
  kChoose,  // the second operand if the first is not 0, or else the third
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kTruncatedDivide,
  kFloorDivide,
  kCeilDivide,
  kRemainder,
  kPower,
  kShiftLeft,
  kBitAnd,
  kBitOr,
  kLess,
  kLessOrEqual,
  kEqual,
  kMin,
  kMax,
  kLog2,
};

struct Node;
using Tree = std::shared_ptr<const Node>;

struct Node {
  Operation operation = Operation::kConstant;
  ValueKind kind = ValueKind::kWhole;
  double constant = 0;
  // Of a variable. Where it has `choices`, its value is a place among them.
  std::string name{};
  size_t place = 0;
  std::vector<double> choices{};

  std::vector<Tree> operands{};
  size_t size = 1;  // in nodes, counting a shared one each time
};

Tree constant_node(double value, ValueKind kind = ValueKind::kWhole);

// A division by zero gives NaN, and a whole number that is too large infinity. Both spread, except
// from an operand that is not chosen.
double evaluate_tree(const Node& node, std::span<const int64_t> variables);

// With `by_place[place]` for each variable where that is not null, and all that is then constant
// worked out.
Tree substituted(const Tree& tree, std::span<const Tree> by_place);

}  // namespace lwstune::internal::inline spec
