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

// Empty where the driver chooses.
std::vector<int64_t> searched_local_size(size_t stage, const Params& values) {
  std::vector<int64_t> sizes;
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto found = values.find(local_size_parameter(stage, axis));
    if (found == values.end() || found->second < 1) break;
    sizes.push_back(found->second);
  }
  return sizes;
}

ParamValue value_of(const Macro& macro, const Params& variables, const ParamValues& named) {
  if (const std::optional<Expression>& expression = macro.expression) {
    if (expression->tree()->kind == ValueKind::kFraction) return expression->value(variables);
    return (*expression)(variables);
  }
  ParamValue value = macro.constant;
  auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return value;
  for (const auto& [name, other] : named) {
    const std::string mark = "{" + name + "}";
    const std::string replacement = value_text(other);
    for (size_t at = 0; (at = text->find(mark, at)) != std::string::npos;
         at += replacement.size()) {
      if (text->replace(at, mark.size(), replacement).size() > kLongestMacro)
        reject("'{}' is longer than the limit of {} characters", macro.name, kLongestMacro);
    }
  }
  return value;
}

}  // namespace

Params variables_of(const KernelVariant& variant, const LaunchConfig& config) {
  Params values = config.params;
  values.insert(variant.sizes.begin(), variant.sizes.end());
  for (size_t i = 0; i < 3; ++i) {
    values[kLocalSizeNames[i]] = config.lws ? static_cast<int64_t>((*config.lws)[i]) : 1;
  }
  return values;
}

Params first_values(const KernelVariant& variant) {
  LaunchConfig first;
  for (const Parameter& one : variant.params) first.params[one.name] = one.values.front();
  return variables_of(variant, first);
}

ParamValues meanings_of(std::span<const Parameter> params, const Params& values) {
  ParamValues meanings;
  for (const auto& [name, value] : values) {
    const auto parameter = std::ranges::find(params, name, &Parameter::name);
    if (name.find('.') == std::string::npos)
      meanings[name] = parameter == params.end() ? value : parameter->meaning_of(value);
  }
  for (size_t stage = 1; stage < kMaxStages && meanings.size() < values.size(); ++stage) {
    if (const std::vector<int64_t> sizes = searched_local_size(stage, values); !sizes.empty())
      meanings[fmt::format("stage{}.lws", stage + 1)] = join(sizes, "x");
  }
  return meanings;
}

std::string label_of(const KernelVariant& variant, const LaunchConfig& config) {
  return label_of(config, meanings_of(variant.params, config.params));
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

std::string define_options(const KernelVariant& variant, const Params& params) {
  const Params variables = variables_of(variant, {"", params});
  ParamValues named(variant.sizes.begin(), variant.sizes.end());
  std::vector<std::string> options;
  const auto define = [&](const std::string& name, const ParamValue& value) {
    named[name] = value;
    if (value != ParamValue(false) || variant.zero_when_false.contains(name))
      options.push_back(define_option(name, value));
  };
  for (const Parameter& parameter : variant.params) {
    if (is_macro(parameter))
      define(parameter.name, parameter.meaning_of(params.at(parameter.name)));
  }
  in_context("field 'define'", [&] {
    for (const Macro& macro : variant.macros) define(macro.name, value_of(macro, variables, named));
  });
  return join(options, " ");
}

bool is_candidate(const KernelVariant& variant, const LaunchConfig& config) {
  const auto is_listed = [&](const Parameter& parameter) {
    const auto given = config.params.find(parameter.name);
    return given != config.params.end() && std::ranges::count(parameter.values, given->second) > 0;
  };
  if (config.variant != variant.name || config.params.size() != variant.params.size() ||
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

Recipe recipe_of(const KernelVariant& variant, const LaunchConfig& config) {
  Recipe recipe{meanings_of(variant.params, config.params), {}, "", {}};
  // A database is shared, and a folder on this machine means nothing on another.
  for (const std::filesystem::path name : variant.program.names)
    recipe.sources.push_back(name.is_absolute() ? name.filename() : name);
  recipe.options = trimmed(split_header_folders(variant.program.options).other_options + " " +
                           define_options(variant, config.params));
  recipe.is_derived =
      !variant.context.empty() || std::ranges::any_of(variant.macros, [&](const Macro& macro) {
        // An application has always defined the sizes itself.
        return !macro.expression || macro.expression->text() != macro.name ||
               !variant.sizes.contains(macro.name);
      });
  for (size_t i = 0; i < variant.stages.size(); ++i) {
    const NdRange range = range_of(variant, i, config);
    recipe.stages.push_back({variant.stages[i].kernel,
                             {range.global.begin(), range.global.begin() + range.dimensions},
                             range.local});
  }
  for (const KernelArg& arg : variant.args) {
    const bool follows = arg.has_buffer() ? arg.buffer.bytes == 0 : !arg.extents.empty();
    if (!arg.name.empty() && (follows || arg.buffer.role == KernelBuffer::Role::kScratch))
      recipe.counts[arg.name] = arg.elements(variables_of(variant, config));
  }
  return recipe;
}

}  // namespace lwstune::internal::inline spec
