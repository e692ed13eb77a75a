// A tuning parameter, and a macro that follows from the parameters.
#pragma once

#include "base/json.h"
#include "spec/kernel/parse_context.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline spec {

// A LaunchConfig holds an integer for each parameter. That is the value itself, with 0 and 1 for
// false and true; but in a list with a name or a fraction, it is the value's place.
struct Parameter {
  std::string name;
  std::vector<int64_t> values;
  std::map<int64_t, ParamValue> meanings{};  // of the values that do not stand for themselves
  bool holds_places = false;

  ParamValue meaning_of(int64_t value) const;
  // Empty if it is none of the parameter's.
  std::optional<int64_t> value_for(const ParamValue& meaning) const;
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

// "-DNAME=VALUE", as one word.
std::string define_option(const std::string& name, const ParamValue& value);

}  // namespace lwstune::internal::inline spec
