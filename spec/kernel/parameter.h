// A tuning parameter, and a macro that follows from the parameters.
#pragma once

#include "base/json.h"
#include "spec/kernel/parse_context.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline spec {

// Expressions and the search see an integer for each parameter. That is the value itself, with 0
// and 1 for false and true; but in a list with a name or a fraction, it is the value's index.
struct Parameter {
  std::string name;
  std::vector<int64_t> values;
  std::map<int64_t, ParamValue> choices{};  // for the integers that do not stand for themselves
  bool holds_indices = false;

  ParamValue value_at(int64_t index) const;
  // Empty if it is none of the parameter's. It takes 2 for 2.0, and 1 for true.
  std::optional<int64_t> index_of(const ParamValue& value) const;
  bool can_be_false() const;
  void add_to(NameScope& scope) const;
};

// These two take expressions of the sizes.
Parameter parse_parameter(const std::string& name, const Json& values, const ParseContext& context);
ParamValue parse_param_value(const Json& value, const ParseContext& context);

struct Macro {
  std::string name;
  std::optional<Expression> expression{};
  ParamValue constant{};  // in text, "{X}" stands for the value of X
};

// `known` are the names that "{X}" may hold.
Macro parse_macro(const std::string& name, const Json& value, const ParseContext& context,
                  const std::vector<std::string>& known);

}  // namespace lwstune::internal::inline spec
