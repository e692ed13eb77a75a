#pragma once

#include <optional>

#include "lwstune/launch_config.h"
#include "spec/expression/parser.h"

namespace lwstune::internal::inline spec {

// A number that follows from a case's sizes and a candidate. A failure quotes the expression.
class Expression {
 public:
  // Fails if `text` is not an expression, or uses a name that is not in `scope`.
  Expression(std::string text, const NameScope& scope,
             Arithmetic arithmetic = Arithmetic::kInteger);

  // `values` has every variable that is used. The first also gives a fraction where one is written.
  double value(const Params& values) const;
  int64_t operator()(const Params& values) const;

  // The same, much faster. `values` are by the variables' places. Empty where value() would fail.
  std::optional<double> at(std::span<const int64_t> values) const;

  // What an expression in floating point would be if its quotients were truncated. Empty if it has
  // a fraction in it, or fails.
  std::optional<double> value_on_integers(const Params& values) const;

  const Comparisons& comparisons() const { return parsed_.comparisons; }
  Arithmetic arithmetic() const { return arithmetic_; }
  const Tree& tree() const { return parsed_.tree; }
  bool uses(const std::string& name) const { return places_.contains(name); }
  // Of the variables that it uses.
  std::vector<size_t> places() const;
  const std::string& text() const { return text_; }

 private:
  void find_variables(const Node& node);
  std::vector<int64_t> by_place(const Params& values) const;
  [[noreturn]] void fail_at(const Params& values, std::string_view reason) const;

  std::string text_;
  Arithmetic arithmetic_;
  ParsedExpression parsed_;
  Tree on_integers_;
  std::map<std::string, size_t> places_;
};

}  // namespace lwstune::internal::inline spec
