#include "spec/expression/expression.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace lwstune::internal::inline spec {
namespace {

bool has_fraction(const Node& node) {
  return node.kind == ValueKind::kFraction ||
         std::ranges::any_of(node.operands, [](const Tree& one) { return has_fraction(*one); });
}

}  // namespace

Expression::Expression(std::string text, const NameScope& scope, Arithmetic arithmetic)
    : text_(std::move(text)),
      arithmetic_(arithmetic),
      parsed_(parse_expression(text_, scope, arithmetic)) {
  find_variables(*parsed_.tree);
  if (arithmetic == Arithmetic::kInteger) return;
  const Tree tree = parse_expression(text_, scope, Arithmetic::kInteger).tree;
  if (!has_fraction(*tree)) on_integers_ = tree;
}

void Expression::find_variables(const Node& node) {
  if (node.operation == Operation::kVariable) places_.emplace(node.name, node.place);
  for (const Tree& operand : node.operands) find_variables(*operand);
}

std::vector<int64_t> Expression::by_place(const Params& values) const {
  std::vector<int64_t> placed;
  for (const auto& [name, place] : places_) {
    placed.resize(std::max(placed.size(), place + 1));
    placed[place] = values.at(name);
  }
  return placed;
}

void Expression::fail_at(const Params& values, std::string_view reason) const {
  std::string given;
  for (const auto& [name, place] : places_)
    given += fmt::format(", {} = {}", name, values.at(name));
  reject("the expression '{}' {}{}", text_, reason,
         given.empty() ? "" : " where" + given.substr(1));
}

double Expression::value(const Params& values) const {
  const double result = evaluate_tree(*parsed_.tree, by_place(values));
  if (std::isnan(result))
    fail_at(values, has_fraction(*parsed_.tree) ? "divides by zero or is otherwise undefined"
                                                : "divides by zero");
  if (std::isinf(result)) fail_at(values, "passes 2^53");
  return result;
}

int64_t Expression::operator()(const Params& values) const {
  const double result = value(values);
  if (std::abs(result) > kLargestWhole) fail_at(values, "passes 2^53");
  if (result != std::trunc(result)) fail_at(values, fmt::format("is the fraction {}", result));
  return static_cast<int64_t>(result);
}

std::optional<double> Expression::at(std::span<const int64_t> values) const {
  const double result = evaluate_tree(*parsed_.tree, values);
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

std::optional<double> Expression::value_on_integers(const Params& values) const {
  const double result = on_integers_ ? evaluate_tree(*on_integers_, by_place(values)) : NAN;
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

std::vector<size_t> Expression::places() const {
  std::vector<size_t> places;
  places.reserve(places_.size());
  for (const auto& [name, place] : places_) places.push_back(place);
  return places;
}

}  // namespace lwstune::internal::inline spec
