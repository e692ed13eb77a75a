#include "spec/values/recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {

std::string value_text(const ParamValue& value) {
  std::string text = std::visit([](const auto& one) { return fmt::format("{}", one); }, value);
  // In a kernel, 2 is an integer.
  if (std::holds_alternative<double>(value) && text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return text;
}

std::string label_of(const LaunchConfig& config, const ParamValues& values) {
  LaunchConfig named{config.variant, {}, config.lws};
  for (const auto& [name, value] : values)
    named.variant += fmt::format(" {}={}", name, value_text(value));
  return to_string(named);
}

bool are_values(const Params& params, const ParamValues& values) {
  return std::ranges::all_of(params, [&](const auto& param) {
    const auto value = values.find(param.first);
    return !is_identifier(param.first) ||
           (value != values.end() && value->second == ParamValue(param.second));
  });
}

}  // namespace lwstune::internal::inline spec
