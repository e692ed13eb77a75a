#include "spec/kernel/kernel_space.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "spec/kernel/elements.h"
#include "spec/kernel/launch_rules.h"
#include "spec/kernel/local_sizes.h"

namespace lwstune::internal::inline spec {
namespace {

// A packed local size has this many bits for each axis. The driver's choice is 0.
constexpr int kAxisBits = 21;
constexpr size_t kLargestAxis = (size_t{1} << kAxisBits) - 1;
// In place of a local size where a size is not positive, or its expression fails.
constexpr int64_t kNoLocalSize = -1;

// A parameter with more values than this has neighbours only 1, 2, 4 and so on places away.
constexpr ptrdiff_t kMostNeighbourValues = 32;
constexpr size_t kMostNeighbourLocalSizes = 64;

int64_t packed(const std::optional<LocalSize>& size) {
  int64_t bits = 0;
  for (size_t i = 0; size && i < 3; ++i) {
    bits |= static_cast<int64_t>(std::min((*size)[i], kLargestAxis) << (i * kAxisBits));
  }
  return bits;
}

size_t axis_of(int64_t bits, size_t axis) {
  return static_cast<size_t>(bits) >> (axis * kAxisBits) & kLargestAxis;
}

std::optional<LocalSize> unpacked(int64_t bits) {
  if (bits <= 0) return std::nullopt;
  return LocalSize{axis_of(bits, 0), axis_of(bits, 1), axis_of(bits, 2)};
}

Values values_near(const Values& sorted, int64_t value, ptrdiff_t most_places) {
  const ptrdiff_t at = std::ranges::lower_bound(sorted, value) - sorted.begin();
  const bool is_long = std::ssize(sorted) > kMostNeighbourValues;
  Values near;
  for (ptrdiff_t step = 1; step <= std::min(most_places, std::ssize(sorted));
       step += is_long ? step : 1) {
    if (at - step >= 0) near.push_back(sorted[at - step]);
    if (at + step < std::ssize(sorted)) near.push_back(sorted[at + step]);
  }
  return near;
}

}  // namespace

KernelSpace::KernelSpace(KernelVariant variant, Options options)
    : variant_(std::move(variant)),
      options_(std::move(options)),
      solver_(variables(), constraints()) {
  variants_ = {variant_.name};
  for (const Parameter& parameter : variant_.params) {
    params_.push_back(parameter.name);
    if (!parameter.choices.empty()) choices_[{variant_.name, parameter.name}] = parameter.choices;
    std::ranges::sort(sorted_values_.emplace_back(parameter.values));
  }
}

Json KernelSpace::to_json() const {
  const LaunchConfig& baseline = options_.baseline;
  return {{"group", options_.device.max_group_size},
          {"items", options_.device.max_item_sizes},
          {"arguments", options_.argument_names},
          {"params", indices_of(variant_, baseline)},
          {"lws", packed(baseline.lws)}};
}

SpacePtr KernelSpace::from_json(KernelVariant variant, const Json& value) {
  Options options{.device = {value.at("group"), value.at("items")},
                  .argument_names = value.at("arguments"),
                  .baseline = config_at(variant, value.at("params"), unpacked(value.at("lws")))};
  return std::make_shared<KernelSpace>(std::move(variant), std::move(options));
}

Point KernelSpace::to_point(const Values& values) const {
  Point point{0};
  point.reserve(variant_.params.size() + 4);
  for (size_t i = first_param(); i < local_size_place(); ++i) point.push_back(values[i]);
  for (const size_t size : unpacked(values[local_size_place()]).value_or(LocalSize{})) {
    point.push_back(static_cast<int64_t>(size));
  }
  return point;
}

Values KernelSpace::to_values(const Point& point) const {
  Values values;
  for (const auto& [name, size] : variant_.sizes) values.push_back(size);
  values.insert(values.end(), point.begin() + 1, point.end() - 3);
  LocalSize size{};
  std::ranges::copy(local_size_of(point), size.begin());
  values.push_back(packed(size));
  return values;
}

Params KernelSpace::named(const Values& values) const {
  return variables_of(variant_, config_of(to_point(values)));
}

size_t KernelSpace::place_of(const std::string& parameter) const {
  const std::vector<Parameter>& params = variant_.params;
  return first_param() + (std::ranges::find(params, parameter, &Parameter::name) - params.begin());
}

std::vector<Variable> KernelSpace::variables(const Params& fixed) const {
  std::vector<Variable> variables;
  variables.reserve(local_size_place() + 1);
  for (const auto& [name, size] : variant_.sizes) variables.push_back({{size}});
  for (const Parameter& parameter : variant_.params) {
    const auto value = fixed.find(parameter.name);
    variables.push_back({value == fixed.end() ? parameter.values : Values{value->second}});
  }
  if (options_.ignores_launch) {
    variables.push_back({{0}});
    return variables;
  }
  const KernelStage& launch = variant_.stages.front();
  std::vector<size_t> needs = scope_of(launch.local.empty() ? launch.global : launch.local);
  std::erase(needs, local_size_place());
  if (options_.required_size) {
    needs.resize(local_size_place());
    std::iota(needs.begin(), needs.end(), 0);
  }
  variables.push_back(
      {{}, [this](const Values& values) -> const Values& { return local_sizes(values); }, needs});
  return variables;
}

const Values& KernelSpace::local_sizes(const Values& values) const {
  const KernelStage& launch = variant_.stages.front();
  int64_t& only = only_local_size_[0] = kNoLocalSize;
  if (options_.required_size) {
    only = packed(options_.required_size(config_of(to_point(values))));
  } else if (launch.leaves_local_to_driver) {
    only = packed(std::nullopt);
  } else if (!launch.local.empty()) {
    const std::vector<size_t> sizes =
        evaluate_sizes(launch.local, values).value_or(std::vector<size_t>{});
    LocalSize size{1, 1, 1};
    std::ranges::copy(sizes, size.begin());
    if (!sizes.empty()) only = packed(size);
  } else {
    // A global size that follows from the local size puts no bound on it.
    const std::optional<std::vector<size_t>> global =
        std::ranges::any_of(launch.global, uses_local_size)
            ? std::vector<size_t>(launch.global.size(), 1024)
            : evaluate_sizes(launch.global, values);
    if (global && !global->empty()) {
      const auto [found, is_new] = local_sizes_.try_emplace(*global);
      if (is_new) found->second = free_local_sizes(*global);
      if (!found->second.empty()) return found->second;
    }
  }
  return only_local_size_;
}

Values KernelSpace::free_local_sizes(std::span<const size_t> global) const {
  KernelLimits limits = options_.device;
  limits.max_group_size = std::min(limits.max_group_size, options_.largest_free_group);
  std::vector<LocalSize> sizes = local_sizes_for(global, variant_.stages[0].bounds_checked, limits);
  Values all;
  if (needs_local_size(variant_)) {
    // The baseline is then a size that people choose by hand.
    std::ranges::stable_sort(sizes, {}, [](const LocalSize& size) {
      const auto [x, y, z] = size;
      return std::pair(std::abs(std::log2(static_cast<double>(x * y * z) / 64)),
                       std::max({x, y + 1, z + 1}));
    });
  } else {
    all.push_back(packed(std::nullopt));
  }
  for (const LocalSize& size : sizes) all.push_back(packed(size));
  if (const std::optional<LocalSize>& wanted = variant_.default_local_size) {
    std::erase(all, packed(wanted));
    all.insert(all.begin(), packed(wanted));
  }
  return all;
}

std::vector<size_t> KernelSpace::scope_of(std::span<const Expression> expressions) const {
  std::vector<size_t> scope;
  for (const Expression& expression : expressions) {
    for (const size_t place : expression.places())
      scope.push_back(std::min(place, local_size_place()));
  }
  std::ranges::sort(scope);
  scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
  return scope;
}

std::optional<double> KernelSpace::evaluate(const Expression& expression,
                                            const Values& values) const {
  const int64_t bits = values[local_size_place()];
  unpacked_.assign(values.begin(), values.begin() + static_cast<ptrdiff_t>(local_size_place()));
  for (size_t i = 0; i < 3; ++i)
    unpacked_.push_back(bits > 0 ? static_cast<int64_t>(axis_of(bits, i)) : 1);
  return expression.at(unpacked_);
}

// Holds no sizes if one is not positive, and is empty if an expression fails.
std::optional<std::vector<size_t>> KernelSpace::evaluate_sizes(const std::vector<Expression>& sizes,
                                                               const Values& values) const {
  std::vector<size_t> found;
  for (const Expression& expression : sizes) {
    const std::optional<double> size = evaluate(expression, values);
    if (!size || *size != std::trunc(*size) || *size > kLargestWhole) return std::nullopt;
    if (*size < 1) return std::vector<size_t>{};
    found.push_back(static_cast<size_t>(*size));
  }
  return found;
}

// "" for a legal launch. Empty if an expression fails.
std::optional<std::string> KernelSpace::launch_objection(const Values& values) const {
  const KernelStage& launch = variant_.stages.front();
  const int64_t bits = values[local_size_place()];
  const char* not_positive = "a size is not positive";
  if (bits == kNoLocalSize && !launch.local.empty()) {
    return evaluate_sizes(launch.local, values) ? std::optional(not_positive) : std::nullopt;
  }
  const std::optional<std::vector<size_t>> global = evaluate_sizes(launch.global, values);
  if (!global) return std::nullopt;
  if (global->empty() || bits == kNoLocalSize) return not_positive;
  return range_objection(make_range(*global, unpacked(bits), variant_.stages[0].bounds_checked),
                         options_.device);
}

// Its local size is fixed, the driver's, the first stage's, or among the parameters.
std::optional<std::string> KernelSpace::later_launch_objection(size_t stage,
                                                               const Values& values) const {
  const KernelStage& launch = variant_.stages[stage];
  const int64_t bits = values[local_size_place()];
  if (bits == kNoLocalSize) return "";
  const std::optional<std::vector<size_t>> global = evaluate_sizes(launch.global, values);
  const std::optional<std::vector<size_t>> fixed = evaluate_sizes(launch.local, values);
  if (!global || !fixed) return std::nullopt;
  if (global->empty() || fixed->size() != launch.local.size()) return "a size is not positive";
  if (launch.leaves_local_to_driver) return "";
  LocalSize size{1, 1, 1};
  std::ranges::copy(*fixed, size.begin());
  std::optional<LocalSize> local = launch.shares_local_size ? unpacked(bits) : size;
  if (launch.local.empty() && !launch.shares_local_size) {
    const size_t first = place_of(local_size_parameter(stage, 0));
    std::copy_n(&values[first], global->size(), size.begin());
    if (size == LocalSize{0, 1, 1}) return "";
    if (!is_worth_trying(size, *global)) return "the local size is not worth trying";
    local = size;
  }
  return range_objection(make_range(*global, local, launch.bounds_checked), options_.device);
}

Constraint KernelSpace::launch_check(size_t stage) const {
  const KernelStage& launch = variant_.stages[stage];
  std::vector<Expression> sizes = launch.global;
  sizes.insert(sizes.end(), launch.local.begin(), launch.local.end());
  std::vector<size_t> scope = scope_of(sizes);
  const bool has_parameters = stage > 0 && launch.local.empty() && !launch.leaves_local_to_driver;
  for (size_t axis = 0; has_parameters && axis < launch.global.size(); ++axis)
    scope.push_back(place_of(local_size_parameter(stage, axis)));
  if (std::ranges::count(scope, local_size_place()) == 0) scope.push_back(local_size_place());
  std::ranges::sort(scope);
  return {scope,
          [this, stage](const Values& values) -> std::optional<bool> {
            const std::optional<std::string> objection =
                stage == 0 ? launch_objection(values) : later_launch_objection(stage, values);
            if (!objection) return std::nullopt;
            if (!objection->empty()) last_objection_ = {stage, *objection};
            return objection->empty();
          },
          [this, stage, &launch](const Values& values) {
            variant_.within_stage(stage, [&] {
              in_context(field_step("local"), [&] { sizes_of(launch.local, named(values)); });
              in_context(field_step("global"), [&] { sizes_of(launch.global, named(values)); });
            });
          }};
}

// It rules nothing out. It is there so that a bad expression shows before any tuning.
Constraint KernelSpace::value_check(const std::vector<PathStep>& field,
                                    const Expression& expression,
                                    std::optional<DataType> type) const {
  return {scope_of({&expression, 1}),
          [this, &expression, type](const Values& values) -> std::optional<bool> {
            const std::optional<double> value = evaluate(expression, values);
            if (value && (!type || fits(*value, *type))) return true;
            return std::nullopt;
          },
          [this, &expression, field, type](const Values& values) {
            in_path(field, [&] {
              check_fits(expression.value(named(values)), type.value_or(DataType::kF64));
            });
          }};
}

void KernelSpace::add_value_checks(std::vector<Constraint>& all) const {
  for (size_t i = 0; i < variant_.args.size(); ++i) {
    const KernelArg& arg = variant_.args[i];
    const std::vector<PathStep> field =
        path_to_argument(i < options_.argument_names.size() ? options_.argument_names[i] : "");
    for (const Expression& extent : arg.extents)
      all.push_back(value_check(field, extent, DataType::kS64));
    for (const ByValue::Element& element : arg.value.elements) {
      if (element.expression) all.push_back(value_check(field, *element.expression, element.type));
    }
  }
}

// The case's own come first, in their order.
std::vector<Constraint> KernelSpace::constraints() const {
  std::vector<Constraint> all;
  for (const Expression& expression : variant_.constraints) {
    const bool is_on_local_size = uses_local_size(expression);
    all.push_back(
        {scope_of({&expression, 1}),
         [this, &expression, is_on_local_size](const Values& values) -> std::optional<bool> {
           if (is_on_local_size &&
               (options_.ignores_launch || values[local_size_place()] == kNoLocalSize))
             return true;
           const std::optional<double> value =
               is_on_local_size ? evaluate(expression, values) : expression.at(values);
           return value ? std::optional(*value != 0) : std::nullopt;
         },
         [this, &expression](const Values& values) {
           in_context(field_step("constraints"), [&] { expression.value(named(values)); });
         }});
  }
  for (const Macro& macro : variant_.macros) {
    const std::vector<PathStep> field{field_step("define"), fmt::format("'{}'", macro.name)};
    if (macro.expression) all.push_back(value_check(field, *macro.expression, std::nullopt));
  }
  if (options_.ignores_launch) return all;
  for (size_t stage = 0; stage < variant_.stages.size(); ++stage)
    all.push_back(launch_check(stage));
  add_value_checks(all);
  return all;
}

LaunchConfig KernelSpace::first() const {
  std::optional<Values> values = solver_.first().values;
  if (!values) throw Error(StatusCode::kIllegalLaunch, why_empty({}));
  if (variant_.defaults.empty()) return config_of(to_point(*values));
  values = ConstraintSolver(variables(variant_.defaults), constraints()).first().values;
  if (!values)
    reject_field("default", "with these values, {}", why_empty(variant_.defaults).message());
  return config_of(to_point(*values));
}

Diagnostic KernelSpace::why_empty(const Params& fixed) const {
  std::vector<Constraint> all = constraints();
  for (Constraint& one : all) {
    // Whether it is undefined may depend on a constraint that has not been added yet.
    one.is_met = [is_met = one.is_met](const Values& values) {
      return std::optional(is_met(values).value_or(true));
    };
  }
  std::vector<Constraint> so_far;
  for (size_t i = 0; i < variant_.constraints.size(); ++i) {
    so_far.push_back(all[i]);
    const ConstraintSolver::First found = ConstraintSolver(variables(fixed), so_far).first();
    if (found.values) continue;
    const bool fails_alone = i == 0 || !ConstraintSolver(variables(fixed), {all[i]}).first().values;
    return {fmt::format(
                "no combination of the parameters{} {} '{}'{}{}",
                uses_local_size(variant_.constraints[i]) ? " and local sizes" : "",
                found.gave_up ? "was found that meets" : "meets", variant_.constraints[i].text(),
                fails_alone ? "" : " together with the constraints before it",
                found.gave_up ? "; there are too many to try them all, so list fewer values" : ""),
            {field_step("constraints")}};
  }
  const auto& [stage, objection] = last_objection_;
  return {fmt::format("{}fields 'global' and 'local': no launch is legal: {}",
                      variant_.has_stages_field ? fmt::format("stage {}: ", stage + 1) : "",
                      objection)};
}

bool KernelSpace::contains(const Point& point) const {
  const Values values = to_values(point);
  return is_candidate(variant_, config_of(point)) &&
         std::ranges::count(local_sizes(values), values[local_size_place()]) > 0 &&
         solver_.allows(values, local_size_place());
}

std::vector<Point> KernelSpace::best_guesses() const {
  return {point_of(options_.baseline).value_or(Point{})};
}

std::optional<Point> KernelSpace::random(std::mt19937_64& random) const {
  return to_point(solver_.random(random));
}

void KernelSpace::for_each(const std::function<bool(const Point&)>& visit) const {
  solver_.for_each([&](const Values& values) { return visit(to_point(values)); });
}

// Moves to the nearest local size that is allowed, if there is one.
bool KernelSpace::fit_local_size(Values& values) const {
  int64_t& size = values[local_size_place()];
  const Values sizes = local_sizes(values);
  if (std::ranges::count(sizes, size) > 0 && solver_.allows(values, local_size_place()))
    return true;
  const Point wanted = to_point(values);
  std::pair<double, int64_t> nearest{INFINITY, size};
  for (const int64_t other : sizes) {
    size = other;
    if (solver_.allows(values, local_size_place())) {
      nearest = std::min(nearest, {local_size_distance(to_point(values), wanted), other});
    }
  }
  size = nearest.second;
  return std::isfinite(nearest.first);
}

std::optional<Point> KernelSpace::nearest_with_setting(const Point& point) const {
  Values values = to_values(point);
  for (size_t place = first_param(); place < local_size_place(); ++place) {
    if (!std::ranges::binary_search(sorted_values_[place - first_param()], values[place]))
      return std::nullopt;
  }
  // Any constraint on the sizes alone has been met, or the space would be empty.
  for (size_t place = first_param(); place < local_size_place(); ++place) {
    if (!solver_.allows(values, place, local_size_place())) return std::nullopt;
  }
  return fit_local_size(values) ? std::optional(to_point(values)) : std::nullopt;
}

// Constraints often tie two parameters, so that neither can change alone. This moves one other by a
// step, if that makes the values a candidate.
bool KernelSpace::repair(Values& values, size_t changed) const {
  const auto is_allowed = [&](size_t place) {
    return solver_.allows(values, place, local_size_place());
  };
  if (is_allowed(changed)) return fit_local_size(values);
  for (size_t other = first_param(); other < local_size_place(); ++other) {
    if (other == changed) continue;
    const int64_t kept = values[other];
    for (const int64_t value : values_near(sorted_values_[other - first_param()], kept, 1)) {
      values[other] = value;
      if (is_allowed(changed) && is_allowed(other) && fit_local_size(values)) return true;
    }
    values[other] = kept;
  }
  return false;
}

std::vector<Point> KernelSpace::neighbours(const Point& point) const {
  const Values centre = to_values(point);
  std::vector<Point> found;
  Values values = centre;
  for (const int64_t size : Values(local_sizes(centre))) {
    values[local_size_place()] = size;
    if (values != centre && solver_.allows(values, local_size_place()))
      found.push_back(to_point(values));
  }
  if (found.size() > kMostNeighbourLocalSizes) {
    std::ranges::stable_sort(found, {},
                             [&](const Point& other) { return local_size_distance(other, point); });
    found.resize(kMostNeighbourLocalSizes);
  }
  for (size_t place = first_param(); place < local_size_place(); ++place) {
    for (const int64_t value :
         values_near(sorted_values_[place - first_param()], centre[place], PTRDIFF_MAX)) {
      values = centre;
      values[place] = value;
      if (repair(values, place)) found.push_back(to_point(values));
    }
  }
  return found;
}

}  // namespace lwstune::internal::inline spec
