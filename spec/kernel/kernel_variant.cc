#include "spec/kernel/kernel_variant.h"

#include <numeric>

#include "spec/kernel/fields.h"
#include "spec/kernel/function.h"
#include "spec/kernel/macro_uses.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr size_t kMaxParams = 200;
constexpr size_t kMaxValuesInAll = 4000000;
constexpr size_t kMaxMacros = 1000;
constexpr int64_t kLargestSearchedGroup = 1024;

class VariantParser {
 public:
  VariantParser(const Json& item, const Params& sizes, const ReadOptions& options)
      : item_(item), context_(context_of(sizes, options)), on_sizes_(context_) {
    variant_.sizes = sizes;
    variant_.has_stages_field = item.contains("stages");
    variant_.is_captured = item.contains("captured");
    for (const auto& [name, size] : sizes) names_.push_back(name);
  }

  KernelVariant parse() {
    with_field(item_, "params", [&](const Json& params) { read_params(params); });
    with_field(item_, "stages", [&](const Json& list) { add_local_size_parameters(list); });
    with_field(item_, "define", [&](const Json& value) { read_macros(value); });
    without_local_size_ = context_.scope;
    for (const char* name : kLocalSizeNames) context_.scope.add_variable(name);

    with_field(item_, "constraints", [&](const Json& list) {
      variant_.constraints = as_expressions(list, context_.scope);
    });
    with_field(item_, "large_groups",
               [&](const Json& value) { variant_.tries_large_groups = as_flag(value); });
    variant_.program = parse_kernel_program(item_, context_.options);
    if (!variant_.has_stages_field) read_launch(item_);
    with_required_field(item_, "args", [&](const Json& list) { read_args(list); });
    if (variant_.has_stages_field) {
      read_stages();
    } else {
      pass_all_args();
    }
    if (variant_.is_function()) {
      complete_function(item_, context_, variant_);
    } else if (item_.contains("returns")) {
      reject_field("returns", "only a 'function' has one");
    }
    with_field(item_, "local_bytes", [&](const Json& list) {
      for (size_t i = 0; i < variant_.stages.size(); ++i)
        variant_.stages[i].local_bytes = as_expression(list.at(i), context_.scope);
    });
    with_field(item_, "default", [&](const Json& values) { read_defaults(values); });
    if (variant_.stages[0].leaves_local_to_driver &&
        std::ranges::any_of(expressions_of(variant_, true),
                            [](const Expression* one) { return uses_local_size(*one); })) {
      reject_field("local", "with auto, no expression can know the local size");
    }
    if (context_.options.reads_files) find_flags_that_need_a_value();
    return variant_;
  }

 private:
  void declare(const std::string& name) {
    if (!is_identifier(name)) reject("'{}' is not a name as C has them", name);
    if (std::ranges::count(names_, name) > 0 || std::ranges::count(kLocalSizeNames, name) > 0)
      reject("the name '{}' is taken", name);
    names_.push_back(name);
  }

  void add(Parameter parameter) {
    values_ = count_values(values_, parameter);
    variant_.params.emplace_back(std::move(parameter)).add_to(context_.scope);
  }

  void read_params(const Json& params) {
    if (!params.is_object()) reject("it must give each name its values");
    if (params.size() > kMaxParams) reject("more than the limit of {} parameters", kMaxParams);
    for (const auto& param : params.items()) {
      declare(param.key());
      in_context(fmt::format("'{}'", param.key()),
                 [&] { add(parse_parameter(param.key(), param.value(), on_sizes_)); });
    }
  }

  // They need their places before any expression is read.
  void add_local_size_parameters(const Json& stages) {
    if (!stages.is_array() || stages.empty()) reject("it must be a list of the kernels to run");
    if (stages.size() > kMaxStages) reject("more than the limit of {} stages", kMaxStages);
    for (size_t stage = 1; stage < stages.size(); ++stage) {
      if (stages[stage].contains("local")) continue;
      const size_t axes = std::min<size_t>(3, as_list(member(stages[stage], "global")).size());
      for (size_t axis = 0; axis < axes; ++axis) {
        Parameter parameter{local_size_parameter(stage, axis), {}};
        if (axis == 0) parameter.values.push_back(0);
        for (int64_t size = 1; size <= kLargestSearchedGroup; size *= 2)
          parameter.values.push_back(size);
        add(std::move(parameter));
      }
    }
  }

  void read_macros(const Json& value) {
    Json pending = Json::object();
    for (const Json& one : as_list(value)) {
      if (one.is_object()) {
        pending.update(one);
      } else if (variant_.sizes.contains(as_text(one))) {
        pending[as_text(one)] = as_text(one);
      } else {
        reject("'{}' is not one of the sizes", as_text(one));
      }
    }
    if (pending.size() > kMaxMacros) reject("more than the limit of {} macros", kMaxMacros);
    // JSON's objects have no order, so each is read once those that it uses have been.
    while (!pending.empty()) {
      const std::string name = first_ready(pending);
      in_context(fmt::format("'{}'", name), [&] { read_macro(name, pending[name]); });
      pending.erase(name);
    }
  }

  std::string first_ready(const Json& pending) const {
    for (const auto& one : pending.items()) {
      if (!waits(one.key(), pending)) return one.key();
    }
    reject("'{}' follows from itself, or from macros that do", pending.begin().key());
  }

  bool waits(const std::string& name, const Json& pending) const {
    if (!pending[name].is_string()) return false;
    return std::ranges::any_of(words_in(pending[name].get_ref<const std::string&>()),
                               [&](std::string_view word) {
                                 return pending.contains(word) && !context_.scope.find(word);
                               });
  }

  void read_macro(const std::string& name, const Json& value) {
    if (!is_identifier(name)) reject("it is not a name; give a macro with arguments in 'options'");
    const Macro& macro = variant_.macros.emplace_back(parse_macro(name, value, context_, names_));
    // The kernel may know a size, or a limit of the device, by that same name.
    if (variant_.sizes.contains(name)) return;
    declare(name);
    if (macro.expression) {
      context_.scope.define(name, macro.expression->tree());
    } else if (!value.is_string()) {
      context_.scope.define(name, as_expression(value, {}).tree());
    }
  }

  void read_args(const Json& list) {
    for (const Json& item : as_list(list)) {
      variant_.args.push_back(
          in_context(argument_step(fmt::format("argument {}", variant_.args.size())),
                     [&] { return parse_kernel_arg(item, context_); }));
    }
    listed_args_ = variant_.args.size();
  }

  void read_launch(const Json& item) {
    const bool is_first = variant_.stages.empty();
    KernelStage& stage = variant_.stages.emplace_back();
    if (item.contains("function")) return read_function(item, variant_);
    with_required_field(item, "kernel", [&](const Json& value) {
      stage.kernel = as_text(value);
      if (!is_identifier(stage.kernel)) reject("'{}' is not a kernel's name", stage.kernel);
    });
    with_required_field(item, "global", [&](const Json& list) {
      stage.global = as_expressions(list, context_.scope);
      if (stage.global.empty() || stage.global.size() > 3) reject("it takes 1 to 3 expressions");
    });
    with_field(item, "local", [&](const Json& list) {
      stage.leaves_local_to_driver = list.is_string() && lowercase(as_text(list)) == "auto" &&
                                     !context_.scope.find(as_text(list));
      if (stage.leaves_local_to_driver) return;
      stage.local = as_expressions(list, is_first ? without_local_size_ : context_.scope);
      if (stage.local.size() != stage.global.size())
        reject("it needs as many expressions as 'global'");
    });
    with_field(item.contains("bounds_checked") ? item : item_, "bounds_checked",
               [&](const Json& value) { stage.bounds_checked = as_flag(value); });
  }

  void pass_all_args() {
    std::vector<size_t>& args = variant_.stages.back().args;
    args.resize(listed_args_);
    std::iota(args.begin(), args.end(), 0);
  }

  void read_stages() {
    for (const char* field : {"kernel", "function", "global", "local"}) {
      if (item_.contains(field)) reject_field(field, "with 'stages', each stage has its own");
    }
    for (size_t i = 0; i < item_["stages"].size(); ++i)
      variant_.within_stage(i, [&] { read_stage(item_["stages"][i]); });
  }

  void read_stage(const Json& item) {
    check_fields(item, {"kernel", "function", "global", "local", "args", "bounds_checked"});
    read_launch(item);
    KernelStage& stage = variant_.stages.back();
    if (!item.contains("args")) pass_all_args();
    with_field(item, "args", [&](const Json& list) {
      for (const Json& one : as_list(list)) {
        stage.args.push_back(
            in_context(argument_step(fmt::format("argument {}", stage.args.size())),
                       [&] { return place_of_arg(one); }));
      }
    });
    if (variant_.stages.size() == 1 || item.contains("local")) return;
    stage.shares_local_size =
        std::ranges::any_of(stage.global, uses_local_size) ||
        std::ranges::any_of(stage.args, [&](size_t place) {
          const KernelArg& arg = variant_.args[place];
          return arg.kind == KernelArg::Kind::kLocal && uses_local_size(arg.extents[0]);
        });
    if (!stage.shares_local_size) return;
    variant_.stop_searching_local_size(variant_.stages.size() - 1);
    if (stage.global.size() != variant_.stages[0].global.size())
      reject_field("local", "it is needed, since the stage follows a local size of other axes");
  }

  size_t place_of_arg(const Json& item) {
    if (item.is_object()) {
      if (variant_.args.emplace_back(parse_kernel_arg(item, context_)).has_buffer())
        reject("a buffer or an image belongs in the case's 'args'; give its name here");
      return variant_.args.size() - 1;
    }
    const std::string name = as_text(item);
    const auto listed = std::span(variant_.args).first(listed_args_);
    const auto count = name.empty() ? 0 : std::ranges::count(listed, name, &KernelArg::name);
    if (count == 1) return std::ranges::find(listed, name, &KernelArg::name) - listed.begin();
    if (count > 1) reject("{} of the case's arguments have the name '{}'", count, name);
    std::vector<std::string> names;
    for (const KernelArg& arg : listed) {
      if (!arg.name.empty()) names.push_back(arg.name);
    }
    reject("none of the case's arguments has the name '{}'; {}", name,
           names.empty() ? "give each a 'name'" : "there are " + join(names, ", "));
  }

  void read_defaults(const Json& values) {
    if (!values.is_object()) reject("it must give parameters their values");
    for (const auto& one : values.items())
      in_context(fmt::format("'{}'", one.key()), [&] { read_default(one.key(), one.value()); });
  }

  void read_default(const std::string& name, const Json& value) {
    if (const auto* axis = std::ranges::find(kLocalSizeNames, name);
        axis != kLocalSizeNames.end()) {
      const int64_t size = as_expression(value, on_sizes_.scope)(variant_.sizes);
      if (size < 1) reject("it must be positive");
      if (!variant_.stages[0].local.empty() || variant_.stages[0].leaves_local_to_driver)
        reject("'local' has fixed the local size");
      LocalSize local = variant_.default_local_size.value_or(LocalSize{1, 1, 1});
      local.at(axis - kLocalSizeNames.begin()) = size;
      variant_.default_local_size = local;
      return;
    }
    const auto parameter = std::ranges::find(variant_.params, name, &Parameter::name);
    if (parameter == variant_.params.end()) reject("it is not one of the parameters");
    const ParamValue wanted = parse_param_value(value, on_sizes_);
    if (const std::optional<int64_t> found = parameter->index_of(wanted)) {
      variant_.defaults[name] = *found;
    } else if (context_.options.device) {
      // The values may follow the device's limits, so only there can this be known.
      reject("{} is not one of the parameter's values", value_text(wanted));
    }
  }

  // "if (FLAG)" would not compile without one, and "#ifndef FLAG" might turn it on.
  void find_flags_that_need_a_value() {
    Names flags;
    for (const Parameter& parameter : variant_.params) {
      if (parameter.can_be_false()) flags.insert(parameter.name);
    }
    for (const Macro& macro : variant_.macros) {
      if (!macro.expression && macro.constant == ParamValue(false)) flags.insert(macro.name);
    }
    if (flags.empty()) return;
    const MacroUses uses = find_macro_uses(flags, variant_.program.files);
    const std::vector<std::string_view> in_options = words_in(variant_.program.options);
    for (const std::string& flag : flags) {
      const bool needs_value = uses.read_in_code.contains(flag) || uses.defaulted.contains(flag) ||
                               std::ranges::count(in_options, flag) > 0;
      if (needs_value && !uses.tested.contains(flag)) variant_.zero_when_false.insert(flag);
    }
  }

  const Json& item_;
  ParseContext context_;
  const ParseContext on_sizes_;
  NameScope without_local_size_;
  std::vector<std::string> names_;  // of the sizes, the parameters and the macros
  size_t listed_args_ = 0;
  size_t values_ = 0;  // of the parameters
  KernelVariant variant_;
};

}  // namespace

void KernelVariant::within(const std::function<void()>& action) const { in_path(context, action); }

void KernelVariant::within_stage(size_t stage, const std::function<void()>& action) const {
  has_stages_field ? in_path({field_step("stages"), fmt::format("stage {}", stage + 1)}, action)
                   : action();
}

void KernelVariant::stop_searching_local_size(size_t stage) {
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto found =
        std::ranges::find(params, local_size_parameter(stage, axis), &Parameter::name);
    if (found != params.end()) found->values.resize(1);
  }
}

KernelVariant parse_kernel_variant(const Json& item, const Params& sizes,
                                   const ReadOptions& options) {
  return VariantParser(item, sizes, options).parse();
}

size_t count_values(size_t so_far, const Parameter& parameter) {
  const size_t count = so_far + parameter.values.size();
  if (count > kMaxValuesInAll)
    reject("the case's parameters have more than the limit of {} values in all", kMaxValuesInAll);
  return count;
}

ParseContext context_of(const Params& sizes, const ReadOptions& options) {
  ParseContext context{options, sizes, {}};
  const DeviceLimits device = options.limits();
  for (const auto& [name, limit] : Params{{"MAX_GROUP_SIZE", device.max_group_size},
                                          {"LOCAL_MEM_BYTES", device.local_bytes},
                                          {"COMPUTE_UNITS", device.compute_units}})
    context.scope.define(name, constant_node(static_cast<double>(limit)));
  for (const auto& [name, size] : sizes) context.scope.add_variable(name);
  return context;
}

std::vector<const Expression*> expressions_of(const KernelVariant& variant, bool with_constraints) {
  std::vector<const Expression*> all;
  const auto add = [&](const std::vector<Expression>& list) {
    for (const Expression& one : list) all.push_back(&one);
  };
  if (with_constraints) add(variant.constraints);
  for (const KernelStage& stage : variant.stages) {
    add(stage.global);
    add(stage.local);
  }
  for (const Macro& macro : variant.macros) {
    if (macro.expression) all.push_back(&*macro.expression);
  }
  for (size_t place = 0; place < variant.args.size(); ++place) {
    const auto passes_it = [&](const KernelStage& stage) {
      return std::ranges::count(stage.args, place) > 0;
    };
    // A reference may take only some of the case's arguments.
    if (std::ranges::none_of(variant.stages, passes_it)) continue;
    const KernelArg& arg = variant.args[place];
    add(arg.extents);
    for (const ByValue::Element& element : arg.value.elements) {
      if (element.expression) all.push_back(&*element.expression);
    }
  }
  return all;
}

bool uses_local_size(const Expression& expression) {
  return std::ranges::any_of(kLocalSizeNames,
                             [&](const char* name) { return expression.uses(name); });
}

}  // namespace lwstune::internal::inline spec
