#include "formats/c_header/c_header.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <set>

#include "base/text.h"
#include "formats/c_header/c_text.h"
#include "formats/c_header/function_members.h"
#include "runtime/database/device_likeness.h"

namespace lwstune::internal::inline formats {
namespace {

constexpr std::string_view kCommonText =
#include "formats/c_header/common.c.in.inc"
    ;
constexpr std::string_view kLikenessText =
#include "runtime/database/device_likeness.h.inc"
    ;
constexpr std::string_view kIsAllowed = "lwt_allows(limits, launch->stages, launch->stage_count)";
// Of a whole number below 2^53, with its sign.
constexpr size_t kLongestNumber = 17;

// The text of one family: its type, a function for each device, and NAME_choose().
class FamilyWriter {
 public:
  FamilyWriter(const std::string& name, const ShippedFamily& family, FunctionObject* object)
      : name_(c_name(name)), family_(family) {
    if (family.is_function) functions_.emplace(family, object);
    for (const auto& [device, own] : family.devices) {
      for (const auto& [sizes, tuned] : own.tuned) {
        stages_ = std::max(stages_, tuned.recipe->stages.size());
        for (const auto& [argument, count] : tuned.recipe->counts) add_count(argument);
      }
      if (own.selector == nullptr) continue;
      for (const LaunchFormula& formula : own.selector->formulas()) measure(formula);
    }
  }

  std::string text() {
    std::vector<std::string> devices;
    for (const auto& [device, own] : family_.devices) {
      write_device(devices.size(), own);
      devices.push_back(device);
    }
    write_chooser(devices);
    const std::string body = std::exchange(text_, "");
    if (functions_) text_ += functions_->declarations();
    write_type();
    return text_ + body;
  }
  bool needs_math_header() const { return needs_math_; }

 private:
  // What is the same at every size. Empty options follow the sizes, unless `is_fixed`.
  struct Build {
    std::string variant;
    std::string options;
    bool is_fixed;
    std::vector<std::pair<std::string, size_t>> kernels;  // and their dimensions
    std::string assignments{};                            // of a function's own members

    auto operator<=>(const Build&) const = default;
  };

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void add_count(const std::string& argument) {
    const std::string& held = counts_.emplace("count_" + c_name(argument), argument).first->second;
    if (held != argument)
      reject("the arguments '{}' and '{}' would have one name in C", held, argument);
  }

  void measure(const LaunchFormula& formula) {
    stages_ = std::max(stages_, formula.stages().size());
    for (const LaunchFormula::Count& count : formula.counts()) {
      if (!count.name.empty()) add_count(count.name);
    }
    size_t length = 1;
    for (const LaunchFormula::OptionPiece& piece : formula.option_pieces()) {
      length += piece.text.size() + kLongestNumber;
      if (piece.value && piece.value->kind == ValueKind::kFraction)
        reject(
            "a macro that is a fraction follows the sizes, and a header writes only whole numbers");
    }
    if (!formula.has_fixed_options()) options_bytes_ = std::max(options_bytes_, length);
  }

  std::string expression(const Tree& tree) {
    needs_math_ = needs_math_ || needs_math(*tree);
    return c_expression(*tree);
  }

  std::string extent(const Extent& one) {
    return one.is_constant() ? std::to_string(one.at({}))
                             : fmt::format("lwt_extent({})", expression(one.tree()));
  }

  void write_type() {
    line("\n#define {}_BUILDS {}\n", name_, most_builds_);
    line("typedef struct {{");
    line("  int build;    /* from 0 on each device; -1 where the options follow the sizes */");
    line("  int selected; /* 1 for sizes that are covered, but were not tuned */");
    line("  const char* borrowed_from; /* the device that it was tuned on, if that is another */");
    line("  const char* variant;\n  const char* options;\n  size_t stage_count;");
    line("  lwstune_tuned_stage stages[{}];", stages_);
    for (const auto& [field, argument] : counts_) line("  int64_t {};", field);
    if (options_bytes_ > 0)
      line("  char options_text[{}]; /* `options` may point here */", options_bytes_);
    if (functions_) text_ += functions_->members();
    line("}} {}_launch;", name_);
  }

  static size_t place_of(const Build& build, std::vector<Build>& builds) {
    if (std::ranges::count(builds, build) == 0) builds.push_back(build);
    return std::ranges::find(builds, build) - builds.begin();
  }

  Build build_of_choice(const ShippedFamily::OnDevice& own, size_t choice) {
    const LaunchFormula& formula = own.selector->formulas()[choice];
    Build build{
        formula.choice().variant, formula.outline().options, formula.has_fixed_options(), {}};
    if (functions_ && !build.is_fixed)
      reject(
          "a macro follows the covered sizes, so its builds cannot be made beforehand; pass the "
          "size as an argument");
    if (functions_) build.assignments = functions_->assignments(own, own.choices[choice]);
    for (size_t i = 0; i < formula.stages().size(); ++i)
      build.kernels.emplace_back(formula.outline().stages[i].kernel,
                                 formula.stages()[i].global.size());
    return build;
  }

  // Its sizes, its build, each stage's global and local sizes, and each count.
  SizeValues row_of(const ShippedFamily::OnDevice& own, SizeValues row,
                    std::vector<Build>& builds) {
    const ShippedFamily::Tuned& tuned = own.tuned.at(row);
    const Recipe& recipe = *tuned.recipe;
    Build build{tuned.config.variant, recipe.options, true, {}};
    if (functions_) build.assignments = functions_->assignments(own, tuned);
    for (const Recipe::Stage& stage : recipe.stages)
      build.kernels.emplace_back(stage.kernel, stage.global.size());
    row.push_back(static_cast<int64_t>(place_of(build, builds)));
    for (size_t i = 0; i < stages_; ++i) {
      Recipe::Stage stage = i < recipe.stages.size() ? recipe.stages[i] : Recipe::Stage{};
      stage.global.resize(3, 1);
      const LocalSize local = stage.local.value_or(LocalSize{});
      row.insert(row.end(), stage.global.begin(), stage.global.end());
      row.insert(row.end(), local.begin(), local.end());
    }
    for (const auto& [field, argument] : counts_)
      row.push_back(recipe.counts.contains(argument) ? recipe.counts.at(argument) : 0);
    return row;
  }

  void write_builds(const std::string& prefix, const std::vector<Build>& builds) {
    line("\nLWT_INLINE int {}_finish({}_launch* launch, int build, int selected) {{", prefix,
         name_);
    line("  launch->build = build;\n  launch->selected = selected;\n  switch (build) {{");
    for (size_t i = 0; i < builds.size(); ++i) {
      const Build& build = builds[i];
      line("    case {}:\n      launch->variant = {};", i, c_string(build.variant));
      if (build.is_fixed) {
        line("      launch->options = {};", c_string(build.options));
      } else {
        line("      launch->options = launch->options_text;\n      launch->build = -1;");
      }
      line("      launch->stage_count = {};", build.kernels.size());
      for (size_t stage = 0; stage < build.kernels.size(); ++stage) {
        line("      launch->stages[{}].kernel = {};", stage, c_string(build.kernels[stage].first));
        line("      launch->stages[{}].dimensions = {};", stage, build.kernels[stage].second);
      }
      text_ += build.assignments;
      line("      return 1;");
    }
    line("    default:\n      return 0;\n  }}\n}}");
  }

  void write_stage(const LaunchFormula& formula, size_t index) {
    const LaunchFormula::Stage& stage = formula.stages()[index];
    std::vector<std::string> range{"1", "1", "1", "0", "0", "0"};
    for (size_t i = 0; i < stage.global.size(); ++i) range[i] = extent(stage.global[i]);
    for (size_t i = 0; i < stage.local.size(); ++i) range[3 + i] = extent(stage.local[i]);
    line("      lwt_set_range(&launch->stages[{}], {});", index, join(range, ", "));
    const DeviceLimits& device = formula.device();
    const int64_t most = formula.most_demands().empty()
                             ? device.max_group_size
                             : std::min(device.max_group_size, formula.most_demands()[index]);
    line("      if (!lwt_fit(&launch->stages[{}], {:d}, {:d}, {}, {})) return 0;", index,
         !stage.local.empty(), stage.pads, most, fmt::join(device.max_item_sizes, ", "));
  }

  void write_counts(const LaunchFormula& formula) {
    for (const auto& [field, argument] : counts_) line("      launch->{} = 0;", field);
    size_t demand = formula.stages().size();
    for (const LaunchFormula::Count& count : formula.counts()) {
      const bool is_bounded = count.is_local && !formula.most_demands().empty();
      line("      count = (int64_t){};", extent(count.elements));
      line("      if (count == 0{}) return 0;",
           is_bounded ? fmt::format(" || count > {}", formula.most_demands()[demand++]) : "");
      if (!count.name.empty()) line("      launch->count_{} = count;", c_name(count.name));
    }
  }

  // As LaunchFormula::evaluate().
  void write_choices(const std::string& prefix, const LoadedSelector& selector,
                     const std::vector<size_t>& builds) {
    line("\nLWT_INLINE int {}_try(int choice, const int64_t* sizes, {}_launch* launch) {{", prefix,
         name_);
    line("  int bad = 0;\n  int64_t count = 0;\n  char* end = NULL;");
    line("  (void)sizes, (void)count, (void)end;\n  switch (choice) {{");
    for (size_t i = 0; i < selector.formulas().size(); ++i) {
      const LaunchFormula& formula = selector.formulas()[i];
      line("    case {}:", i);
      for (const Tree& one : formula.constraints())
        line("      if ({} == 0) return 0;", expression(one));
      for (size_t stage = 0; stage < formula.stages().size(); ++stage) write_stage(formula, stage);
      write_counts(formula);
      if (!formula.has_fixed_options()) {
        line("      end = launch->options_text;");
        for (const LaunchFormula::OptionPiece& piece : formula.option_pieces()) {
          line("      end = lwt_write_text(end, {});", c_string(piece.text));
          if (piece.value) line("      end = lwt_write_number(end, {});", expression(piece.value));
        }
      }
      line("      return !bad && {}_finish(launch, {}, 1);", prefix, builds[i]);
    }
    line("    default:\n      return 0;\n  }}\n}}");
  }

  void write_coverage(const Covers& covers) {
    const std::vector<Covers::Axis>& axes = covers.axes();
    for (size_t i = 0; i < axes.size(); ++i)
      line("  if (sizes[{0}] < {1} || sizes[{0}] > {2}) return 0;", i, axes[i].least, axes[i].most);
    if (covers.listed().size() == 1) return;
    std::vector<std::string> any;
    for (const SizeValues& listed : covers.listed()) {
      std::vector<std::string> all;
      for (size_t i = 0; i < axes.size(); ++i) {
        if (!axes[i].is_range) all.push_back(fmt::format("sizes[{}] == {}", i, listed[i]));
      }
      any.push_back(fmt::format("!({})", join(all, " && ")));
    }
    line("  if ({}) return 0;", join(any, " &&\n      "));
  }

  // As LoadedSelector::choose().
  void write_selector(const std::string& prefix, const LoadedSelector& selector) {
    const ScoreNetwork& network = selector.network();
    const size_t width = network.inputs.size() < 16 ? 16 : 32;
    line(
        "\nLWT_INLINE int {}_select(const int64_t* sizes, lwstune_tuned_limits* limits, {}_launch* "
        "launch) {{",
        prefix, name_);
    line("  static const int16_t hidden[] = {{");
    for (const auto& row : network.hidden)
      line("      {},", fmt::join(row.begin(), row.begin() + width, ", "));
    line("  }};\n  static const int16_t output[] = {{");
    for (const auto& row : network.output) line("      {},", fmt::join(row, ", "));
    const size_t choices = network.output.size();
    line("  }};\n  int16_t inputs[{}] = {{{}}};", width, ScoreNetwork::kBiasInput);
    line("  int32_t scores[{}];\n  int tried;", choices);
    write_coverage(selector.covers());
    for (size_t i = 0; i < network.inputs.size(); ++i) {
      const auto& [kind, axis, tile] = network.inputs[i];
      if (kind == SizeInput::Kind::kWaste) {
        line("  inputs[{}] = lwt_waste(sizes[{}], {});", i + 1, axis, tile);
      } else {
        line("  inputs[{}] = lwt_{}(sizes[{}]);", i + 1,
             kind == SizeInput::Kind::kLog ? "log" : "alignment", axis);
      }
    }
    line("  lwt_score(inputs, {}, hidden, output, {}, scores);", width, choices);
    line("  for (tried = 0; tried < {}; ++tried) {{", choices);
    line("    if ({}_try(lwt_take_best(scores, {}), sizes, launch) && {}) return 1;", prefix,
         choices, kIsAllowed);
    line("  }}\n  return 0;\n}}");
  }

  void write_device(size_t index, const ShippedFamily::OnDevice& own) {
    const std::string prefix = fmt::format("lwt_{}_{}", name_, index);
    std::vector<Build> builds;
    std::vector<size_t> build_of_each(own.choices.size());
    for (size_t i = 0; i < own.choices.size(); ++i)
      build_of_each[i] = place_of(build_of_choice(own, i), builds);
    std::vector<SizeValues> rows;
    rows.reserve(own.tuned.size());
    for (const auto& [sizes, tuned] : own.tuned) rows.push_back(row_of(own, sizes, builds));
    most_builds_ = std::max(most_builds_, builds.size());
    write_builds(prefix, builds);
    if (own.selector != nullptr) {
      write_choices(prefix, *own.selector, build_of_each);
      write_selector(prefix, *own.selector);
    }

    const size_t count = family_.sizes.size();
    line(
        "\nLWT_INLINE int {}_find(const int64_t* sizes, lwstune_tuned_limits* limits, {}_launch* "
        "launch) {{",
        prefix, name_);
    line("  static const int64_t tuned[] = {{");
    for (const SizeValues& row : rows) line("      {},", join(row, ", "));
    line("  }};\n  const int64_t* row = lwt_find_row(tuned, {}, {}, sizes, {});", rows.size(),
         rows.front().size(), count);
    line("  if (row != NULL) {{");
    size_t at = count + 1;
    for (size_t stage = 0; stage < stages_; ++stage) {
      std::vector<std::string> range;
      while (range.size() < 6) range.push_back(fmt::format("(size_t)row[{}]", at++));
      line("    lwt_set_range(&launch->stages[{}], {});", stage, join(range, ", "));
    }
    for (const auto& [field, argument] : counts_) line("    launch->{} = row[{}];", field, at++);
    line("    if ({}_finish(launch, (int)row[{}], 0) && {}) return 1;", prefix, count, kIsAllowed);
    line("  }}\n  return {};\n}}",
         own.selector != nullptr ? prefix + "_select(sizes, limits, launch)" : "0");
  }

  // Gives the place of a device by its name, and for any other that of the most similar one.
  void write_device_search(const std::vector<std::string>& devices) {
    line("\nLWT_INLINE int lwt_{}_device(const char* name, const char** borrowed_from) {{", name_);
    line("  static const char texts[][{}] = {{",
         std::ranges::max(devices, {}, &std::string::size).size() + 1);
    for (const std::string& device : devices) line("      {},", c_string(device));
    line("  }};\n  static const size_t starts[][3] = {{");
    for (const std::string& device : devices) {
      const lwt_name name = lwt_name_of(device.c_str());
      line("      {{{}, {}, {}}},", name.maker, name.first.text - device.c_str(),
           name.first.length);
    }
    line("  }};");
    line(
        "  return lwt_find_device(name, (const char*)texts, sizeof texts[0], starts, {}, "
        "borrowed_from);\n}}",
        devices.size());
  }

  void write_switch(size_t devices) {
    line("  switch (lwt_{}_device(device_name, &launch->borrowed_from)) {{", name_);
    for (size_t i = 0; i < devices; ++i)
      line("    case {0}:\n      found = lwt_{1}_{0}_find(sizes, left, launch);\n      break;", i,
           name_);
    line("    default:\n      break;\n  }}");
  }

  void write_chooser(const std::vector<std::string>& devices) {
    std::string parameters;
    std::string values;
    for (const std::string& size : family_.sizes) {
      parameters += fmt::format("int64_t size_{}, ", c_name(size));
      values += fmt::format("size_{}, ", c_name(size));
    }
    const std::string search = functions_ ? functions_->search("lwt_" + name_) : "";
    if (search.empty()) write_device_search(devices);
    line("\n/* As {}_choose(), but only a launch within `limits`, which may be NULL. */", name_);
    line(
        "LWT_INLINE int {0}_choose_within(const char* device_name, const lwstune_tuned_limits* "
        "limits, {1}{0}_launch* launch) {{",
        name_, parameters);
    line("  const int64_t sizes[] = {{{}0}};", values);
    line("  lwstune_tuned_limits own;\n  lwstune_tuned_limits* left = NULL;\n  int found = 0;");
    line("  if (limits != NULL) {{\n    own = *limits;\n    left = &own;\n  }}");
    search.empty() ? write_switch(devices.size()) : void(text_ += search);
    line("  if (!found) launch->stage_count = 0;\n  return found;\n}}");
    line(
        "\n/* Returns 0 for sizes that are neither tuned nor covered, and for a device like none "
        "here. */");
    line("LWT_INLINE int {0}_choose(const char* device_name, {1}{0}_launch* launch) {{", name_,
         parameters);
    line("  return {}_choose_within(device_name, NULL, {}launch);\n}}", name_, values);
  }

  std::string name_;
  const ShippedFamily& family_;
  std::optional<FunctionMembers> functions_;
  size_t stages_ = 1;
  size_t options_bytes_ = 0;
  size_t most_builds_ = 0;
  std::map<std::string, std::string> counts_;  // each argument's name, by its field's
  bool needs_math_ = false;
  std::string text_;
};

void keep_devices_of(const std::string& architecture, ShippedFamily& family) {
  std::erase_if(family.devices,
                [&](const auto& one) { return one.second.processor.architecture != architecture; });
  if (family.devices.empty())
    reject("it was not tuned on any {} processor, which is what the compiler builds for",
           architecture);
}

}  // namespace

std::string format_c_header(const Json& document, const Warn& warn, FunctionObject* object) {
  const Database database = LookupAccess::from_document(document);
  std::map<std::string, std::string> names;
  std::string body;
  bool has_math = false;
  for (auto& item : shipped_families(document, database, warn)) {
    const std::string& held = names.emplace(c_name(item.first), item.first).first->second;
    if (held != item.first)
      reject("the kernels '{}' and '{}' would have one name in C", held, item.first);
    in_context(item.first, [&] {
      if (object != nullptr && item.second.is_function)
        keep_devices_of(object->architecture(), item.second);
      FamilyWriter writer(item.first, item.second, object);
      body += writer.text();
      has_math = has_math || writer.needs_math_header();
    });
  }
  if (body.empty()) reject("it has no entry for a kernel of your own");
  return fmt::format(
      "{0} Do not edit it. */\n#ifndef LWSTUNE_TUNED_{1}\n#define "
      "LWSTUNE_TUNED_{1}\n\n{2}{3}{4}{5}\n#endif\n",
      kCHeaderMark, hash_text(body), has_math ? "#include <math.h>\n" : "", kLikenessText,
      kCommonText, body);
}

}  // namespace lwstune::internal::inline formats
