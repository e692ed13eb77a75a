#include "workloads/user/launch_rules.h"

#include <algorithm>

#include "base/error.h"
#include "workloads/user/elements.h"

namespace lwstune::internal {

Params values_of(const KernelDescription& description, const LaunchConfig& config) {
  Params values = config.params;
  values.insert(description.sizes.begin(), description.sizes.end());
  for (size_t i = 0; i < 3; ++i) {
    values[kLocalSizeNames[i]] = config.lws ? static_cast<int64_t>((*config.lws)[i]) : 1;
  }
  return values;
}

Params first_values(const KernelDescription& description) {
  LaunchConfig first;
  for (const Knob& knob : description.params) first.params[knob.name] = knob.values.front();
  return values_of(description, first);
}

bool uses_local_size(const Expression& expression) {
  return std::ranges::any_of(kLocalSizeNames,
                             [&](const char* name) { return expression.uses(name); });
}

bool needs_local_size(const KernelDescription& description) {
  return std::ranges::any_of(expressions_of(description, true),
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

std::optional<LocalSize> fixed_local_size(const KernelProgram& program, const Params& values) {
  const std::vector<size_t> sizes = sizes_of(program.local, values);
  if (sizes.empty()) return std::nullopt;
  LocalSize lws{1, 1, 1};
  std::ranges::copy(sizes, lws.begin());
  return lws;
}

std::vector<std::byte> scalar_bytes(const KernelArg& arg, const Params& values) {
  const size_t size = element_size(arg.type);
  // A vector of 3 takes the room of 4.
  std::vector<std::byte> bytes(size * (arg.values.size() == 3 ? 4 : arg.values.size()));
  for (size_t i = 0; i < arg.values.size(); ++i) {
    const auto& [number, expression] = arg.values[i];
    const long double value = expression ? expression->value(values) : number;
    check_fits(value, arg.type);
    store_element(value, arg.type, &bytes[i * size]);
  }
  return bytes;
}

bool is_candidate(const KernelDescription& description, const LaunchConfig& config) {
  const auto is_listed = [&](const Knob& knob) {
    const auto given = config.params.find(knob.name);
    return given != config.params.end() && std::ranges::count(knob.values, given->second) > 0;
  };
  if (config.variant != description.program.kernel ||
      config.params.size() != description.params.size() ||
      !std::ranges::all_of(description.params, is_listed) ||
      (!config.lws && needs_local_size(description))) {
    return false;
  }
  const Params values = values_of(description, config);
  const KernelProgram& program = description.program;
  bool is_allowed = false;
  // An expression that fails allows nothing.
  std::ignore = to_status([&] {
    is_allowed =
        std::ranges::all_of(description.constraints,
                            [&](const Expression& one) { return one(values) != 0; }) &&
        !sizes_of(program.global, values).empty() &&
        (program.local.empty() || (config.lws && config.lws == fixed_local_size(program, values)));
  });
  return is_allowed;
}

}  // namespace lwstune::internal
