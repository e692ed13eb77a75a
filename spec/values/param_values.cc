#include "spec/values/param_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "lwstune/lookup.h"
#include "spec/source/source_text.h"

namespace lwstune {
namespace internal::inline spec {

char* write_fraction(double value, char* to) {
  char* end = fmt::format_to(to, "{}", value);
  // In a kernel, 2 is an integer.
  const bool is_marked = std::any_of(to, end, [](char c) { return c == '.' || c == 'e'; });
  return is_marked ? end : fmt::format_to(end, ".0");
}

std::string value_text(const ParamValue& value) {
  std::array<char, 32> text{};
  if (const auto* fraction = std::get_if<double>(&value))
    return {text.data(), write_fraction(*fraction, text.data())};
  return std::visit([](const auto& one) { return fmt::format("{}", one); }, value);
}

std::string define_option(const std::string& name, const ParamValue& value) {
  std::string option = fmt::format("-D{}=", name);
  if (const auto* flag = std::get_if<bool>(&value)) return option + (*flag ? "1" : "0");
  // Drivers split their options at spaces. To the preprocessor, a comment is one.
  for (const char c : value_text(value)) option += c == ' ' ? "/**/" : std::string(1, c);
  return option;
}

void set_param(LaunchConfig& config, const std::string& name, const ParamValue& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    config.params[name] = *whole;
  } else {
    config.values[name] = value;
  }
}

std::optional<ParamValue> param_of(const LaunchConfig& config, const std::string& name) {
  if (const auto found = config.values.find(name); found != config.values.end())
    return found->second;
  const auto found = config.params.find(name);
  return found == config.params.end() ? std::nullopt : std::optional<ParamValue>(found->second);
}

ParamValues all_params(const LaunchConfig& config) {
  ParamValues all = config.values;
  all.insert(config.params.begin(), config.params.end());
  return all;
}

std::string local_size_parameter(size_t stage, size_t axis) {
  return fmt::format("stage{}.lws_{}", stage + 1, "xyz"[axis]);
}

std::vector<int64_t> searched_local_size(size_t stage, const Params& params) {
  std::vector<int64_t> sizes;
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto found = params.find(local_size_parameter(stage, axis));
    if (found == params.end() || found->second < 1) break;
    sizes.push_back(found->second);
  }
  return sizes;
}

LaunchConfig build_of(LaunchConfig config) {
  std::erase_if(config.params,
                [](const auto& param) { return param.first.find('.') != std::string::npos; });
  return setting_of(std::move(config));
}

ParamValues shown_params(const LaunchConfig& config) {
  const LaunchConfig build = build_of(config);
  ParamValues shown = all_params(build);
  if (build.params.size() == config.params.size()) return shown;
  for (size_t stage = 1; stage < kMaxStages; ++stage) {
    if (const std::vector<int64_t> sizes = searched_local_size(stage, config.params);
        !sizes.empty())
      shown[fmt::format("stage{}.lws", stage + 1)] = join(sizes, "x");
  }
  return shown;
}

}  // namespace internal::inline spec

std::string to_string(const LaunchConfig& config) {
  std::string text = config.variant;
  for (const auto& [name, value] : internal::shown_params(config))
    text += fmt::format(" {}={}", name, internal::value_text(value));
  if (config.lws) {
    const auto [x, y, z] = *config.lws;
    text += fmt::format(" lws={}", x);
    if (y != 1 || z != 1) text += fmt::format("x{}", y);
    if (z != 1) text += fmt::format("x{}", z);
  }
  return text;
}

std::string build_options(const LaunchConfig& config) {
  if (!config.options.empty()) return config.options;
  std::vector<std::string> options;
  for (const auto& [name, value] : internal::all_params(config)) {
    // A name from an edited file must not become an option of its own.
    if (internal::is_identifier(name) && value != ParamValue(false))
      options.push_back(internal::define_option(name, value));
  }
  return internal::join(options, " ");
}

}  // namespace lwstune
