#include "runtime/database/recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/database/kernel_identity.h"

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

bool are_values(const Params& params, const ParamValues& values) {
  return std::ranges::all_of(params, [&](const auto& param) {
    const auto value = values.find(param.first);
    return !is_identifier(param.first) ||
           (value != values.end() && value->second == ParamValue(param.second));
  });
}

std::string macro_option(const std::string& name, const ParamValue& value) {
  std::string option = fmt::format("-D{}=", name);
  if (const auto* flag = std::get_if<bool>(&value)) return option + (*flag ? "1" : "0");
  // Drivers split their options at spaces. To the preprocessor, a comment is one.
  for (const char c : value_text(value)) option += c == ' ' ? "/**/" : std::string(1, c);
  return option;
}

std::string options_for(const ParamValues& values) {
  std::vector<std::string> options;
  for (const auto& [name, value] : values) {
    if (!is_identifier(name) || value == ParamValue(false)) continue;
    options.push_back(macro_option(name, value));
  }
  return join(options, " ");
}

}  // namespace lwstune::internal
