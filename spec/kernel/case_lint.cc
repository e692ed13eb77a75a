#include "spec/kernel/case_lint.h"

#include <fmt/format.h>

#include "base/error.h"
#include "spec/kernel/launch_rules.h"
#include "spec/kernel/macro_uses.h"
#include "spec/kernel/overrides.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

// "1 / N" can only mean a fraction, but "(N + 63) / 64" may mean a count.
std::string doubt_about_division(const Expression& expression, const Params& values) {
  const double whole = expression.value_on_integers(values).value_or(0);
  std::string doubt;
  std::ignore = to_status([&] {
    if (whole == 0 || whole == expression.value(values)) return;
    doubt = fmt::format(
        "'{}' is computed in floating point, so it is {:.9g} and not {}; for a whole quotient use "
        "// or ceil_div, or else write a divisor with a decimal point",
        expression.text(), expression.value(values), whole);
  });
  return doubt;
}

// The names in the options, and in the macros that are text.
Names names_in_options(const KernelVariant& variant) {
  std::string text = variant.program.options + " " + variant.function;
  for (const Macro& macro : variant.macros) text += " " + value_text(macro.constant);
  Names names;
  for (std::string_view word : words_in(text, "-")) {
    if (word.starts_with("-D")) word.remove_prefix(2);
    for (const std::string_view part : words_in(word)) names.emplace(part);
  }
  return names;
}

std::string doubt_about(const Parameter& parameter, const MacroUses& uses, bool is_used_outside) {
  const std::string& name = parameter.name;
  if (is_used_outside || uses.read_values.contains(name)) return "";
  const bool has_several = parameter.values.size() > 1;
  if (!uses.tested.contains(name)) {
    return has_several ? fmt::format(
                             "the parameter {} occurs nowhere in the source or the launch, so its "
                             "values are all the same kernel",
                             name)
                       : "";
  }
  if (parameter.can_be_false() ||
      (!has_several && parameter.value_at(parameter.values[0]) != ParamValue(int64_t{0})))
    return "";
  return fmt::format(
      "the source only tests whether the parameter {0} is defined, and it is for every value, 0 "
      "too; use #if {0}, or the values true and false",
      name);
}

}  // namespace

std::vector<std::string> lint_variant(const KernelVariant& variant) {
  refuse_overrides(variant);
  const Names in_options = names_in_options(variant);
  const MacroUses uses = find_macro_uses({}, variant.program.files);

  std::vector<std::string> warnings;
  const std::vector<const Expression*> launch = expressions_of(variant, false);
  for (const Parameter& parameter : variant.params) {
    const bool is_used_outside =
        !is_macro(parameter) || in_options.contains(parameter.name) ||
        std::ranges::any_of(launch, [&](auto* one) { return one->uses(parameter.name); });
    warnings.push_back(doubt_about(parameter, uses, is_used_outside));
  }
  const Params values = first_values(variant);
  for (const Expression* expression : expressions_of(variant, true)) {
    warnings.push_back(doubt_about_division(*expression, values));
    if (!expression->comparisons().mixes_kinds) continue;
    warnings.push_back(
        fmt::format("in '{}', == or != takes the result of the other comparison, as in C; use && "
                    "or parentheses to say which is meant",
                    expression->text()));
  }
  std::erase(warnings, "");
  return warnings;
}

}  // namespace lwstune::internal::inline spec
