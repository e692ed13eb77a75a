#include "spec/kernel/extent.h"

#include <algorithm>

namespace lwstune::internal::inline spec {
namespace {

// The second operand, if it is a small positive whole number, or else 0.
uint32_t small_operand(const Node& node) {
  constexpr double kLargest = 1 << 20;
  const Node& operand = *node.operands[1];
  if (operand.operation != Operation::kConstant ||
      !(operand.constant >= 1 && operand.constant <= kLargest))
    return 0;
  const auto whole = static_cast<uint32_t>(operand.constant);
  return whole == operand.constant ? whole : 0;
}

}  // namespace

Extent::Extent(Tree tree) : tree_(std::move(tree)) {
  using enum Operation;
  if (is_constant_) constant_ = by_tree({});
  const Node* node = tree_.get();
  uint32_t factor = 1;
  if (node->operation == kMultiply) {
    factor = small_operand(*node);
    node = node->operands[0].get();
  }
  if (node->operation == kCeilDivide || node->operation == kFloorDivide ||
      node->operation == kTruncatedDivide) {
    divisor_ = small_operand(*node);
    addend_ = node->operation == kCeilDivide ? divisor_ - 1 : 0;
    node = node->operands[0].get();
  }
  if (node->operation != kVariable || divisor_ == 0 || sizeof(size_t) < sizeof(int64_t)) return;
  place_ = node->place;
  factor_ = factor;
}

size_t Extent::by_tree(std::span<const int64_t> sizes) const {
  const double value = evaluate_tree(*tree_, sizes);
  constexpr double kLargest = std::min(kLargestWhole, static_cast<double>(SIZE_MAX / 2));
  if (!(value >= 1 && value <= kLargest)) return 0;
  const auto whole = static_cast<int64_t>(value);
  return static_cast<double>(whole) == value ? whole : 0;
}

}  // namespace lwstune::internal::inline spec
