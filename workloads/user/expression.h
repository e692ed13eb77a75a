#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

// Integer arithmetic as in C, with min, max, ceil_div and round_up. A failure quotes the
// expression.
class Expression {
 public:
  // Fails if `text` is not an expression, or uses a name that is not in `names`.
  Expression(std::string text, const std::vector<std::string>& names);

  // `values` has every name that is used. Not thread-safe, even between copies.
  int64_t operator()(const Params& values) const;

  // The same, much faster. `values` are in the order of the constructor's `names`. Empty where the
  // other would fail.
  std::optional<int64_t> at(std::span<const int64_t> values) const;

  bool uses(const std::string& name) const;
  // The places in `names` of those that it uses.
  std::vector<size_t> places() const;
  const std::string& text() const { return text_; }

 private:
  class Parser;
  std::string text_;
  std::shared_ptr<Parser> parser_;
};

}  // namespace lwstune::internal
