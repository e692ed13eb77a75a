#include "spec/kernel/launch_formula.h"

#include <fmt/compile.h>

#include <algorithm>

#include "spec/kernel/family.h"
#include "spec/kernel/fields.h"
#include "spec/kernel/launch_rules.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

// Around the place of a value in the options. No macro's own text can hold it.
constexpr char kValueMark = '\1';

bool is_constant(const Tree& tree) { return tree->operation == Operation::kConstant; }

std::string expression_text(const Json& value) {
  return "(" + (value.is_string() ? as_text(value) : compact_json(value)) + ")";
}

// That `value` is among a parameter's `values`.
std::string membership(const Json& values, int64_t value, const Params& sizes) {
  if (values.is_object()) {
    const Json& ends = values.at("range");
    return fmt::format("({0} - {1}) % {3} == 0 && ({0} - {1}) * {3} >= 0 && ({2} - {0}) * {3} > 0",
                       value, expression_text(ends.at(0)), expression_text(ends.at(1)),
                       ends.size() > 2 ? expression_text(ends[2]) : "1");
  }
  const NameScope scope = context_of(sizes, {}).scope;
  std::string any = "0";
  for (const Json& one : as_list(values)) {
    if (to_status([&] { as_expression(one, scope); }).ok())
      any += fmt::format(" || {} == {}", expression_text(one), value);
  }
  return any;
}

// A list of values that follows the sizes becomes the candidate's one value, and a constraint.
Json with_fixed_lists(Json variant, const Params& sizes, const LaunchConfig& candidate) {
  variant.erase("default");
  const Json params = member(variant, "params");
  for (const auto& one : params.items()) {
    const std::string text = compact_json(one.value());
    const auto is_size = [&](std::string_view word) { return sizes.contains(std::string(word)); };
    if (std::ranges::none_of(words_in(text), is_size)) continue;
    const auto value = candidate.params.find(one.key());
    if (value == candidate.params.end())
      reject("the values of '{}' follow the sizes, so they must be whole numbers", one.key());
    variant["params"][one.key()] = value->second;
    variant["constraints"] = as_list(variant.value("constraints", Json::array()));
    variant["constraints"].push_back(membership(one.value(), value->second, sizes));
  }
  return variant;
}

KernelVariant variant_of(const Json& family, const Params& sizes, const DeviceLimits& device,
                         const LaunchConfig& candidate) {
  for (const Json& variant : member(family, "variants")) {
    if (member(variant, "name") == candidate.variant)
      return parse_described_variant(with_fixed_lists(variant, sizes, candidate), sizes, device);
  }
  reject("there is no variant '{}'", candidate.variant);
}

std::vector<Tree> constant_trees(std::span<const size_t> sizes) {
  std::vector<Tree> trees;
  for (const size_t size : sizes) trees.push_back(constant_node(static_cast<double>(size)));
  return trees;
}

}  // namespace

LaunchFormula::LaunchFormula(const Json& family, const Params& example, const DeviceLimits& device,
                             const LaunchConfig& candidate)
    : choice_(candidate), device_(device), by_place_(example.size()) {
  const KernelVariant variant = variant_of(family, example, device, candidate);
  const Params indices = indices_of(variant, candidate);
  for (const Parameter& one : variant.params)
    by_place_.push_back(constant_node(static_cast<double>(indices.at(one.name))));

  const KernelStage& first = variant.stages.front();
  if (!first.local.empty() || first.leaves_local_to_driver) choice_.lws.reset();
  if (first.local.empty() && !choice_.lws && needs_local_size(variant))
    conditions_.push_back(constant_node(0));
  std::vector<Tree> local = constant_trees(choice_.lws.value_or(LocalSize{1, 1, 1}));
  for (size_t i = 0; i < first.local.size(); ++i) local[i] = of_sizes(first.local[i]);
  by_place_.insert(by_place_.end(), local.begin(), local.end());

  for (const Expression& one : variant.constraints) conditions_.push_back(of_sizes(one));
  std::erase_if(conditions_, [](const Tree& one) {
    return is_constant(one) && std::isfinite(one->constant) && one->constant != 0;
  });
  outline_ = outline_of_recipe(variant, candidate);
  // One variant's own name may be its kernel's, and a description does not say which it is.
  outline_.is_derived = outline_.is_derived || member(family, "variants").size() > 1;
  for (size_t i = 0; i < variant.stages.size(); ++i) add_stage(variant, i, indices);
  for (const KernelArg& arg : variant.args) {
    if (!has_own_count(arg)) continue;
    const bool is_known = std::ranges::count(counts_, arg.name, &Count::name) > 0;
    counts_.push_back(
        {is_known ? "" : arg.name, Extent(of_sizes(arg.extents.front())), !arg.has_buffer()});
  }
  if (std::ranges::count_if(counts_, [](const Count& one) { return !one.name.empty(); }) >
      LWSTUNE_MAX_COUNTS)
    reject("more than the limit of {} arguments have a count of their own", +LWSTUNE_MAX_COUNTS);
  add_options(variant, indices);
}

// As range_of() does.
void LaunchFormula::add_stage(const KernelVariant& variant, size_t stage, const Params& indices) {
  const KernelStage& launch = variant.stages[stage];
  Stage& added = stages_.emplace_back(Stage{.pads = launch.bounds_checked});
  outline_.stages.push_back({launch.kernel, {}, {}});
  for (const Expression& one : launch.global) added.global.emplace_back(of_sizes(one));
  if (launch.local_bytes) added.local_bytes.emplace(of_sizes(*launch.local_bytes));
  if (stage == 0 || launch.shares_local_size) {
    if (choice_.lws || !variant.stages.front().local.empty())
      added.local = std::vector<Extent>(by_place_.end() - 3, by_place_.end());
  } else if (!launch.local.empty()) {
    for (const Expression& one : launch.local) added.local.emplace_back(of_sizes(one));
  } else {
    for (const int64_t size : searched_local_size(stage, indices))
      added.local.emplace_back(constant_node(static_cast<double>(size)));
  }
  if (!added.local.empty()) added.local.resize(3, Extent(constant_node(1)));
}

// The options are made as for one size, but with a mark for each value that follows the sizes.
void LaunchFormula::add_options(KernelVariant variant, const Params& indices) {
  std::vector<Tree> values;
  const auto mark_for = [&](Tree value) {
    values.push_back(std::move(value));
    return fmt::format("{0}{1}{0}", kValueMark, values.size() - 1);
  };
  const NameScope scope = context_of(variant.sizes, {}).scope;
  for (Macro& macro : variant.macros) {
    if (macro.expression) {
      if (const Tree value = of_sizes(*macro.expression); !is_constant(value)) {
        Node typed = *value;
        typed.kind = macro.expression->tree()->kind;
        macro = {macro.name, {}, mark_for(std::make_shared<Node>(std::move(typed)))};
      }
    } else if (auto* text = std::get_if<std::string>(&macro.constant)) {
      for (const auto& [name, size] : variant.sizes) {
        const std::string mark = "{" + name + "}";
        for (size_t at = 0; (at = text->find(mark)) != std::string::npos;)
          text->replace(at, mark.size(), mark_for(scope.find(name)));
      }
    }
  }
  const std::string options = options_of(variant, indices);
  if (options.size() > LWSTUNE_MAX_OPTIONS)
    reject("its build options are longer than the limit of {} characters", +LWSTUNE_MAX_OPTIONS);
  for (std::string_view rest = options; options_.empty() || options_.back().value;) {
    OptionPiece& piece =
        options_.emplace_back(OptionPiece{std::string(take_until(rest, kValueMark))});
    if (!rest.empty()) piece.value = values.at(parse_integer(take_until(rest, kValueMark)));
  }
  if (has_fixed_options()) outline_.options = options;
}

bool LaunchFormula::evaluate_stage(size_t index, std::span<const int64_t> sizes,
                                   lwstune_stage& stage) const {
  const Stage& rule = stages_[index];
  stage.kernel = outline_.stages[index].kernel.c_str();
  stage.dimensions = static_cast<uint32_t>(rule.global.size());
  size_t group = 1;
  for (size_t i = 0; i < 3; ++i) {
    size_t& global = stage.global[i] = i < rule.global.size() ? rule.global[i].at(sizes) : 1;
    const size_t local = stage.local[i] = rule.local.empty() ? 0 : rule.local[i].at(sizes);
    if (global == 0) return false;
    if (rule.local.empty() || local == 1) continue;
    group *= local;
    if (local == 0 || local > device_.max_item_sizes[i] ||
        std::cmp_greater(group, device_.max_group_size))
      return false;
    const size_t rest = (local & (local - 1)) == 0 ? global & (local - 1) : global % local;
    if (rest != 0 && !rule.pads) return false;
    if (rest != 0) global += local - rest;
  }
  return most_demands_.empty() || std::cmp_less_equal(group, most_demands_[index]);
}

bool LaunchFormula::write_options(std::span<const int64_t> sizes, KernelLaunch& launch) const {
  // A number never takes more.
  constexpr ptrdiff_t kLongestValue = 32;
  char* end = launch.options;
  for (const OptionPiece& piece : options_) {
    if (std::ssize(piece.text) + (piece.value ? kLongestValue : 0) >
        launch.options + LWSTUNE_MAX_OPTIONS - end)
      return false;
    end += piece.text.copy(end, piece.text.size());
    if (!piece.value) break;
    const double value = evaluate_tree(*piece.value, sizes);
    if (!std::isfinite(value)) return false;
    if (piece.value->kind == ValueKind::kFraction) {
      end = write_fraction(value, end);
    } else {
      end = fmt::format_to(end, FMT_COMPILE("{}"), static_cast<int64_t>(value));
    }
  }
  *end = '\0';
  return true;
}

bool LaunchFormula::evaluate(std::span<const int64_t> sizes, KernelLaunch& launch) const {
  for (const Tree& condition : conditions_) {
    const double value = evaluate_tree(*condition, sizes);
    if (!std::isfinite(value) || value == 0) return false;
  }
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (!evaluate_stage(i, sizes, launch.stages[i])) return false;
  }
  lwstune_value* told = launch.counts;
  size_t demand = stages_.size();
  for (const Count& count : counts_) {
    const auto elements = static_cast<int64_t>(count.elements.at(sizes));
    if (elements == 0 ||
        (count.is_local && !most_demands_.empty() && elements > most_demands_[demand++]))
      return false;
    if (!count.name.empty()) *told++ = {count.name.c_str(), elements};
  }
  *told = {};
  if (!write_options(sizes, launch)) return false;
  launch.stage_count = stages_.size();
  return true;
}

Recipe LaunchFormula::recipe_of(const KernelLaunch& launch) const {
  Recipe recipe = outline_;
  recipe.options = launch.options;
  for (size_t i = 0; i < launch.stage_count; ++i) {
    const lwstune_stage& stage = launch.stages[i];
    recipe.stages[i].global.assign(stage.global, stage.global + stage.dimensions);
    if (stage.local[0] != 0) recipe.stages[i].local = std::to_array(stage.local);
  }
  for (const lwstune_value* count = launch.counts; count->name != nullptr; ++count)
    recipe.counts[count->name] = count->value;
  return recipe;
}

std::optional<LaunchConfig> LaunchFormula::candidate_at(std::span<const int64_t> sizes) const {
  KernelLaunch launch;
  if (!evaluate(sizes, launch)) return std::nullopt;
  LaunchConfig candidate = choice_;
  if (launch.stages[0].local[0] != 0) candidate.lws = std::to_array(launch.stages[0].local);
  return candidate;
}

bool LaunchFormula::has_fixed_local_size() const {
  return std::ranges::all_of(stages_.front().local, &Extent::is_constant);
}

std::optional<LocalSize> LaunchFormula::fixed_local_size() const {
  const std::vector<Extent>& local = stages_.front().local;
  if (local.empty() || !has_fixed_local_size()) return std::nullopt;
  return LocalSize{local[0].at({}), local[1].at({}), local[2].at({})};
}

Conditions LaunchFormula::conditions() const {
  const auto node = [](Operation operation, const Tree& a, const Tree& b) {
    return std::make_shared<Node>(Node{.operation = operation, .operands = {a, b}});
  };
  Conditions all = conditions_;
  for (const Stage& stage : stages_) {
    for (size_t i = 0; i < stage.global.size(); ++i) {
      all.push_back(node(Operation::kLess, constant_node(0), stage.global[i].tree()));
      if (stage.pads || stage.local.empty()) continue;
      all.push_back(
          node(Operation::kEqual, constant_node(0),
               node(Operation::kRemainder, stage.global[i].tree(), stage.local[i].tree())));
    }
  }
  return all;
}

bool LaunchFormula::has_fixed_demands() const {
  return std::ranges::all_of(stages_,
                             [](const Stage& stage) {
                               return std::ranges::all_of(stage.local, &Extent::is_constant);
                             }) &&
         std::ranges::all_of(counts_, [](const Count& count) {
           return !count.is_local || count.elements.is_constant();
         });
}

std::vector<int64_t> LaunchFormula::demands(std::span<const int64_t> sizes) const {
  std::vector<int64_t> all;
  for (const Stage& stage : stages_) {
    int64_t& group = all.emplace_back(1);
    for (const Extent& extent : stage.local) group *= static_cast<int64_t>(extent.at(sizes));
  }
  for (const Count& count : counts_) {
    if (count.is_local) all.push_back(static_cast<int64_t>(count.elements.at(sizes)));
  }
  return all;
}

int64_t LaunchFormula::local_argument_bytes(size_t stage, std::span<const int64_t> sizes) const {
  const std::optional<Extent>& bytes = stages_[stage].local_bytes;
  return bytes ? static_cast<int64_t>(bytes->at(sizes)) : 0;
}

void LaunchFormula::limit_demands(std::vector<int64_t> most) {
  const size_t locals = std::ranges::count(counts_, true, &Count::is_local);
  if (!most.empty() && most.size() != stages_.size() + locals)
    reject("its limits do not fit its stages and arguments");
  most_demands_ = std::move(most);
}

LaunchFormula::Grid LaunchFormula::grid_at(std::span<const int64_t> sizes) const {
  const Stage& stage = stages_.front();
  const auto at_least_one = [&](const Extent& extent) {
    return static_cast<double>(std::max<size_t>(1, extent.at(sizes)));
  };
  Grid grid;
  for (size_t i = 0; i < stage.global.size(); ++i) {
    const double local = stage.local.empty() ? 1 : at_least_one(stage.local[i]);
    const double groups = std::ceil(at_least_one(stage.global[i]) / local);
    grid = {grid.items * groups * local, grid.groups * groups,
            grid.asked_items * at_least_one(stage.global[i])};
  }
  return grid;
}

Conditions size_conditions_of(std::span<const KernelVariant> variants) {
  Conditions conditions;
  const size_t sizes = variants.front().sizes.size();
  for (const Expression& one : variants.front().constraints) {
    const auto has_it = [&](const KernelVariant& variant) {
      return std::ranges::count(variant.constraints, one.text(), &Expression::text) > 0;
    };
    if (std::ranges::all_of(one.places(), [&](size_t place) { return place < sizes; }) &&
        std::ranges::all_of(variants, has_it))
      conditions.push_back(one.tree());
  }
  return conditions;
}

}  // namespace lwstune::internal::inline spec
