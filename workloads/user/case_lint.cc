#include "workloads/user/case_lint.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/kernel_identity.h"
#include "workloads/user/launch_rules.h"

namespace lwstune::internal {
namespace {

using Names = std::set<std::string, std::less<>>;

// How the source uses each name.
class MacroUses {
 public:
  // `given` are the macros that the build defines. The source is the first of `files`.
  MacroUses(Names given, const std::vector<std::string>& files)
      : defined_(std::move(given)), unread_(files.begin(), files.end()) {
    while (!unread_.empty()) read(unread_.begin());
  }

  Names read_values;
  std::multiset<std::string> tested;  // only for whether they are defined
  Names overridden;                   // where nothing can keep the source from it

 private:
  // Of a conditional's present branch.
  enum class Taken { kYes, kNo, kMaybe };

  void read(std::list<std::string>::iterator file) {
    const std::string code = without_comments(read_kernel_source(*file));
    unread_.erase(file);
    for (const std::string_view line : split(code, "\n")) {
      const std::vector<std::string_view> words = words_in(line);
      if (!trimmed(line).starts_with('#') || words.empty()) {
        for (const std::string_view word : words) read_values.emplace(word);
      } else if (const auto header = header_named_in(line); header != unread_.end()) {
        read(header);
      } else {
        read_directive(words[0], std::span(words).subspan(1));
      }
    }
  }

  std::list<std::string>::iterator header_named_in(std::string_view line) {
    const std::vector<std::string_view> parts = split(line, "\"<>");
    if (parts.size() < 3 || parts[0].find("include") == std::string_view::npos)
      return unread_.end();
    return std::ranges::find_if(unread_,
                                [&](const std::string& path) { return path.ends_with(parts[1]); });
  }

  Taken is_defined(std::string_view name) const {
    const bool may_be_the_drivers = name.starts_with("__") || lowercase(name).starts_with("cl");
    return may_be_the_drivers || defined_.contains(name) ? Taken::kMaybe : Taken::kNo;
  }

  static Taken opposite(Taken taken) {
    if (taken == Taken::kMaybe) return taken;
    return taken == Taken::kYes ? Taken::kNo : Taken::kYes;
  }

  void read_directive(std::string_view directive, std::span<const std::string_view> words) {
    const std::string name(words.empty() ? "" : words[0]);
    // A test that only guards a default value says nothing of the parameter's use.
    if (std::exchange(last_ifndef_, directive == "ifndef" ? name : "") == name &&
        directive == "define" && tested.contains(name))
      tested.erase(tested.find(name));
    if (directive == "ifdef" || directive == "ifndef") {
      branches_.push_back(directive == "ifdef" ? is_defined(name) : opposite(is_defined(name)));
      tested.insert(name);
      return;
    }
    if (directive == "if") branches_.push_back(Taken::kMaybe);
    if (!branches_.empty()) {
      if (directive == "elif") branches_.back() = Taken::kMaybe;
      if (directive == "else") branches_.back() = opposite(branches_.back());
      if (directive == "endif") branches_.pop_back();
    }
    const bool sets = directive == "define" || directive == "undef";
    if (sets) {
      const bool is_certain = std::ranges::count(branches_, Taken::kYes) == std::ssize(branches_);
      // It may be taken into another macro first, or be used above.
      if (is_certain && !read_values.contains(name)) overridden.insert(name);
      defined_.insert(name);
    }
    for (size_t i = sets ? 1 : 0; i < words.size(); ++i) {
      if (i > 0 && words[i - 1] == "defined") {
        tested.emplace(words[i]);
      } else {
        read_values.emplace(words[i]);
      }
    }
  }

  Names defined_;
  std::list<std::string> unread_;
  std::vector<Taken> branches_;
  std::string last_ifndef_;
};

// "1 / N" can only mean a fraction, but "(N + 63) / 64" may mean a count.
std::string doubt_about_division(const Expression& expression, const Params& values) {
  if (expression.arithmetic() != Arithmetic::kFloating) return "";
  std::vector<std::string> names;
  for (const auto& [name, value] : values) names.push_back(name);
  std::string doubt;
  // One with a fraction in it is no expression on whole numbers.
  std::ignore = to_status([&] {
    const double whole = Expression(expression.text(), names).value(values);
    if (whole == 0 || whole == expression.value(values)) return;
    doubt = fmt::format(
        "'{}' is computed in floating point, so it is {:.9g} and not {}; for a whole quotient use "
        "ceil_div, or else write a divisor with a decimal point",
        expression.text(), expression.value(values), whole);
  });
  return doubt;
}

}  // namespace

std::vector<std::string> lint_case(const KernelDescription& description) {
  Names in_options;
  for (std::string_view word : words_in(description.program.options, "-")) {
    if (word.starts_with("-D")) word.remove_prefix(2);
    for (const std::string_view part : words_in(word)) in_options.emplace(part);
  }
  Names given = in_options;
  for (const Knob& knob : description.params) given.insert(knob.name);
  const MacroUses uses(given, description.program.files);

  std::vector<std::string> warnings;
  const std::vector<const Expression*> launch = expressions_of(description, false);
  for (const Knob& knob : description.params) {
    const std::string& name = knob.name;
    const bool is_used =
        uses.read_values.contains(name) || in_options.contains(name) ||
        std::ranges::any_of(launch, [&](const Expression* one) { return one->uses(name); });
    if (uses.overridden.contains(name)) {
      warnings.push_back(
          fmt::format("the source defines the parameter {0} itself, which overrides its values; "
                      "put that under #ifndef {0}",
                      name));
    } else if (!is_used && knob.values.size() > 1 && !uses.tested.contains(name)) {
      warnings.push_back(
          fmt::format("the parameter {} occurs nowhere in the source or the launch, so its values "
                      "are all the same kernel",
                      name));
    } else if (!is_used && uses.tested.contains(name) &&
               (knob.values.size() > 1 || knob.values[0] == 0)) {
      warnings.push_back(
          fmt::format("the source only tests whether the parameter {0} is defined, and it is for "
                      "every value, 0 too; use #if {0}",
                      name));
    }
  }
  for (const std::string& name : description.defined_sizes) {
    if (uses.overridden.contains(name))
      warnings.push_back(
          fmt::format("the source defines the size {} itself, which overrides its value", name));
  }
  for (const Expression* expression : expressions_of(description, true)) {
    if (std::string doubt = doubt_about_division(*expression, first_values(description));
        !doubt.empty())
      warnings.push_back(std::move(doubt));
    if (!expression->comparisons().mixes_kinds) continue;
    warnings.push_back(
        fmt::format("in '{}', == or != takes the result of the other comparison, as in C; use && "
                    "or parentheses to say which is meant",
                    expression->text()));
  }
  return warnings;
}

}  // namespace lwstune::internal
