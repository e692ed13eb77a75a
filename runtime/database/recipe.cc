#include "runtime/database/recipe.h"

#include <fmt/format.h>

namespace lwstune::internal {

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

}  // namespace lwstune::internal
