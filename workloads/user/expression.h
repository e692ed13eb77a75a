#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lwstune/launch_config.h"
#include "workloads/user/comparisons.h"

namespace lwstune::internal {

enum class Arithmetic { kInteger, kFloating };

// Arithmetic as in C, with min, max, ceil_div and round_up, except that comparisons chain as in
// mathematics. A failure quotes the expression.
class Expression {
 public:
  // Fails if `text` is not an expression, or uses a name that is not in `names`.
  Expression(std::string text, const std::vector<std::string>& names,
             Arithmetic arithmetic = Arithmetic::kInteger);

  // `values` has every name that is used. Not thread-safe, even between copies.
  double value(const Params& values) const;
  int64_t operator()(const Params& values) const { return static_cast<int64_t>(value(values)); }

  // The same, much faster. `values` are in the order of the constructor's `names`. Empty where the
  // other would fail.
  std::optional<double> at(std::span<const int64_t> values) const;

  const Comparisons& comparisons() const { return comparisons_; }
  Arithmetic arithmetic() const { return arithmetic_; }
  bool uses(const std::string& name) const;
  // The places in `names` of those that it uses.
  std::vector<size_t> places() const;
  const std::string& text() const { return text_; }

 private:
  class Parser;
  bool is_valid(double result) const;

  std::string text_;
  Arithmetic arithmetic_;
  Comparisons comparisons_;
  std::shared_ptr<Parser> parser_;
};

}  // namespace lwstune::internal
