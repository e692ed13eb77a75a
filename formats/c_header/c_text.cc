#include "formats/c_header/c_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lwstune::internal::inline formats {
namespace {

bool is_letter_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

// A power of a negative exponent is a fraction, whatever its node says.
bool may_be_fraction(const Node& node) {
  if (node.operation == Operation::kConstant) return node.constant != std::trunc(node.constant);
  return node.kind == ValueKind::kFraction || node.operation == Operation::kPower ||
         std::ranges::any_of(node.operands, [](const Tree& one) { return may_be_fraction(*one); });
}

// With {0} and {1} for its operands.
const char* pattern_of(const Node& node) {
  using enum Operation;
  switch (node.operation) {
    case kAdd:
      return "({0} + {1})";
    case kSubtract:
      return "({0} - {1})";
    case kMultiply:
      return "({0} * {1})";
    case kDivide:
      return "lwt_ratio(&bad, {0}, {1})";
    case kTruncatedDivide:
      return "lwt_quotient(&bad, {0}, {1}, 0)";
    case kFloorDivide:
      return "lwt_quotient(&bad, {0}, {1}, -1)";
    case kCeilDivide:
      return "lwt_quotient(&bad, {0}, {1}, 1)";
    case kRemainder:
      return may_be_fraction(node) ? "fmod({0}, {1})" : "lwt_remainder(&bad, {0}, {1})";
    case kPower:
      return "pow({0}, {1})";
    case kShiftLeft:
      return "lwt_shift(&bad, {0}, {1})";
    case kBitAnd:
      return "lwt_bits(&bad, {0}, {1}, 1)";
    case kBitOr:
      return "lwt_bits(&bad, {0}, {1}, 0)";
    case kLess:
      return "({0} < {1} ? 1.0 : 0.0)";
    case kLessOrEqual:
      return "({0} <= {1} ? 1.0 : 0.0)";
    case kEqual:
      return "({0} == {1} ? 1.0 : 0.0)";
    case kMin:
      return "lwt_min({0}, {1})";
    case kMax:
      return "lwt_max({0}, {1})";
    default:
      return "log2({0})";
  }
}

}  // namespace

std::string c_name(std::string_view text) {
  std::string name = text.empty() || (text[0] >= '0' && text[0] <= '9') ? "_" : "";
  for (const char c : text) name += is_letter_or_digit(c) ? c : '_';
  return name;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    // Not ?, which may begin a trigraph.
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal +=
        is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + "\"";
}

std::string c_expression(const Node& node) {
  using enum Operation;
  if (node.operation == kVariable) return fmt::format("(double)sizes[{}]", node.place);
  if (node.operation == kConstant) {
    if (!std::isfinite(node.constant)) return "lwt_fail(&bad)";
    std::string text = fmt::format("{}", node.constant);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return text;
  }
  const std::string a = c_expression(*node.operands[0]);
  const std::string b = node.operands.size() > 1 ? c_expression(*node.operands[1]) : "";
  if (node.operation == kChoose)
    return fmt::format("({} != 0 ? {} : {})", a, b, c_expression(*node.operands[2]));
  std::string value = fmt::format(fmt::runtime(pattern_of(node)), a, b);
  if (node.operation >= kLess && node.operation <= kMax) return value;
  return fmt::format("lwt_{}(&bad, {})", node.kind == ValueKind::kWhole ? "whole" : "finite",
                     value);
}

bool needs_math(const Node& node) {
  using enum Operation;
  return node.operation == kPower || node.operation == kLog2 ||
         (node.operation == kRemainder && may_be_fraction(node)) ||
         std::ranges::any_of(node.operands, [](const Tree& one) { return needs_math(*one); });
}

}  // namespace lwstune::internal::inline formats
