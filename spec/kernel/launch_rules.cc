#include "spec/kernel/launch_rules.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "spec/source/options.h"

namespace lwstune::internal::inline spec {
namespace {

// In bytes. Macros that each name another twice would grow without end.
constexpr size_t kLongestMacro = 65536;

// `what` names the text in a failure.
void put_values(std::string& text, const ParamValues& named, const std::string& what) {
  for (const auto& [name, value] : named) {
    const std::string mark = "{" + name + "}";
    const std::string replacement = value_text(value);
    for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += replacement.size()) {
      if (text.replace(at, mark.size(), replacement).size() > kLongestMacro)
        reject("'{}' is longer than the limit of {} characters", what, kLongestMacro);
    }
  }
}

ParamValue value_of(const Macro& macro, const Params& variables, const ParamValues& named) {
  if (const std::optional<Expression>& expression = macro.expression) {
    if (expression->tree()->kind == ValueKind::kFraction) return expression->value(variables);
    return (*expression)(variables);
  }
  ParamValue value = macro.constant;
  if (auto* text = std::get_if<std::string>(&value)) put_values(*text, named, macro.name);
  return value;
}

}  // namespace

Params indices_of(const KernelVariant& variant, const LaunchConfig& config) {
  Params indices = config.params;
  for (const Parameter& one : variant.params) {
    if (one.choices.empty()) continue;
    const std::optional<ParamValue> value = param_of(config, one.name);
    indices[one.name] = (value ? one.index_of(*value) : std::nullopt).value_or(one.values.front());
  }
  return indices;
}

LaunchConfig config_at(const KernelVariant& variant, const Params& indices,
                       const std::optional<LocalSize>& lws) {
  LaunchConfig config{variant.name, {}, lws};
  for (const Parameter& one : variant.params) {
    if (indices.contains(one.name)) set_param(config, one.name, one.value_at(indices.at(one.name)));
  }
  return config;
}

Params variables_of(const KernelVariant& variant, const LaunchConfig& config) {
  Params values = indices_of(variant, config);
  values.insert(variant.sizes.begin(), variant.sizes.end());
  for (size_t i = 0; i < 3; ++i) {
    values[kLocalSizeNames[i]] = config.lws ? static_cast<int64_t>((*config.lws)[i]) : 1;
  }
  return values;
}

Params first_values(const KernelVariant& variant) {
  Params values = variables_of(variant, {});
  for (const Parameter& one : variant.params) values[one.name] = one.values.front();
  return values;
}

bool needs_local_size(const KernelVariant& variant, bool with_constraints) {
  return std::ranges::any_of(expressions_of(variant, with_constraints),
                             [](const Expression* one) { return uses_local_size(*one); });
}

std::vector<size_t> sizes_of(const std::vector<Expression>& expressions, const Params& values) {
  std::vector<size_t> sizes;
  for (const Expression& expression : expressions) {
    const int64_t size = expression(values);
    if (size < 1) return {};
    sizes.push_back(size);
  }
  return sizes;
}

std::optional<LocalSize> fixed_local_size(const KernelStage& stage, const Params& values) {
  const std::vector<size_t> sizes = sizes_of(stage.local, values);
  if (sizes.empty()) return std::nullopt;
  LocalSize lws{1, 1, 1};
  std::ranges::copy(sizes, lws.begin());
  return lws;
}

NdRange range_of(const KernelVariant& variant, size_t stage, const LaunchConfig& config,
                 const std::optional<LocalSize>& required) {
  const KernelStage& launch = variant.stages[stage];
  const Params values = variables_of(variant, config);
  std::optional<LocalSize> local = required;
  if ((stage == 0 && !launch.leaves_local_to_driver) || launch.shares_local_size) {
    local = config.lws;
  } else if (!launch.local.empty()) {
    local = fixed_local_size(launch, values);
  } else if (const std::vector<int64_t> sizes = searched_local_size(stage, values);
             !sizes.empty()) {
    std::ranges::copy(sizes, local.emplace(LocalSize{1, 1, 1}).begin());
  }
  const std::vector<size_t> global = sizes_of(launch.global, values);
  if (global.empty() || (!launch.local.empty() && !local))
    fail(StatusCode::kIllegalLaunch, "a size is not positive");
  return make_range(global, local, launch.bounds_checked);
}

std::string define_options(const KernelVariant& variant, const Params& indices) {
  Params variables = indices;
  variables.insert(variant.sizes.begin(), variant.sizes.end());
  ParamValues named(variant.sizes.begin(), variant.sizes.end());
  std::vector<std::string> options;
  const auto define = [&](const std::string& name, const ParamValue& value) {
    named[name] = value;
    if (value != ParamValue(false) || variant.zero_when_false.contains(name))
      options.push_back(define_option(name, value));
  };
  for (const Parameter& parameter : variant.params) {
    if (is_macro(parameter)) define(parameter.name, parameter.value_at(indices.at(parameter.name)));
  }
  in_context(field_step("define"), [&] {
    for (const Macro& macro : variant.macros) define(macro.name, value_of(macro, variables, named));
  });
  return join(options, " ");
}

bool is_candidate(const KernelVariant& variant, const LaunchConfig& config) {
  const auto is_listed = [&](const Parameter& parameter) {
    const std::optional<ParamValue> value = param_of(config, parameter.name);
    const std::optional<int64_t> index = value ? parameter.index_of(*value) : std::nullopt;
    return index && parameter.value_at(*index) == value;
  };
  if (config.variant != variant.name ||
      config.params.size() + config.values.size() != variant.params.size() ||
      !std::ranges::all_of(variant.params, is_listed) ||
      (config.lws ? variant.stages.front().leaves_local_to_driver : needs_local_size(variant))) {
    return false;
  }
  const Params values = variables_of(variant, config);
  const KernelStage& first = variant.stages.front();
  bool is_allowed = false;
  // An expression that fails allows nothing.
  std::ignore = to_status([&] {
    is_allowed =
        std::ranges::all_of(variant.constraints,
                            [&](const Expression& one) { return one.value(values) != 0; }) &&
        !sizes_of(first.global, values).empty() &&
        (first.local.empty() || (config.lws && config.lws == fixed_local_size(first, values)));
  });
  return is_allowed;
}

bool has_own_count(const KernelArg& arg) {
  const bool follows = arg.has_buffer() ? arg.buffer.bytes == 0 : !arg.extents.empty();
  return follows || arg.buffer.role == KernelBuffer::Role::kScratch;
}

std::vector<std::string> shared_names(const KernelProgram& program) {
  std::vector<std::string> names;
  names.reserve(program.names.size());
  for (const std::filesystem::path name : program.names)
    names.push_back(name.is_absolute() ? name.filename() : name);
  return names;
}

std::string suite_options(const KernelVariant& variant, const Params& indices) {
  std::string options = variant.program.options;
  if (!variant.is_function()) return options;
  ParamValues named;
  for (const Parameter& one : variant.params) named[one.name] = one.value_at(indices.at(one.name));
  put_values(options, named, "options");
  return options;
}

std::string options_of(const KernelVariant& variant, const Params& indices) {
  return std::string(trimmed(split_header_folders(suite_options(variant, indices)).other_options +
                             " " + define_options(variant, indices)));
}

Recipe outline_of_recipe(const KernelVariant& variant, const LaunchConfig& config) {
  Recipe recipe{shared_names(variant.program), "", {}};
  const Params indices = indices_of(variant, config);
  for (const auto& [name, index] : indices) {
    if (param_of(config, name) != ParamValue(index)) recipe.indices[name] = index;
  }
  recipe.is_derived =
      !variant.context.empty() || std::ranges::any_of(variant.macros, [&](const Macro& macro) {
        // An application has always defined the sizes itself.
        return !macro.expression || macro.expression->text() != macro.name ||
               !variant.sizes.contains(macro.name);
      });
  return recipe;
}

Recipe recipe_of(const KernelVariant& variant, const LaunchConfig& config) {
  Recipe recipe = outline_of_recipe(variant, config);
  recipe.options = options_of(variant, indices_of(variant, config));
  for (size_t i = 0; i < variant.stages.size(); ++i) {
    const NdRange range = range_of(variant, i, config);
    recipe.stages.push_back({variant.stages[i].kernel,
                             {range.global.begin(), range.global.begin() + range.dimensions},
                             range.local});
  }
  for (const KernelArg& arg : variant.args) {
    if (!arg.name.empty() && has_own_count(arg))
      recipe.counts[arg.name] = arg.elements(variables_of(variant, config));
  }
  return recipe;
}

}  // namespace lwstune::internal::inline spec
