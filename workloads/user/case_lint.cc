#include "workloads/user/case_lint.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "runtime/database/kernel_identity.h"

namespace lwstune::internal {
namespace {

using Names = std::set<std::string, std::less<>>;

// How the source uses each name.
class MacroUses {
 public:
  // `given` are the macros that the build defines.
  explicit MacroUses(Names given) : defined_(std::move(given)) {}

  void read(const std::string& source) {
    const std::string code = without_comments(source);
    for (const std::string_view line : split(code, "\n")) {
      const std::vector<std::string_view> words = words_in(line);
      if (trimmed(line).starts_with('#') && !words.empty()) {
        read_directive(words[0], std::span(words).subspan(1));
      } else {
        for (const std::string_view word : words) read_values.emplace(word);
      }
    }
  }

  Names read_values;
  Names tested;      // only for whether they are defined
  Names overridden;  // where nothing can keep the source from it

 private:
  // Of a conditional's present branch.
  enum class Taken { kYes, kNo, kMaybe };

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
    for (size_t i = sets ? 1 : 0; i < words.size(); ++i)
      (i > 0 && words[i - 1] == "defined" ? tested : read_values).emplace(words[i]);
  }

  Names defined_;
  std::vector<Taken> branches_;
};

}  // namespace

std::vector<std::string> lint_case(const KernelDescription& description) {
  Names in_options;
  for (std::string_view word : words_in(description.program.options, "-")) {
    if (word.starts_with("-D")) word.remove_prefix(2);
    for (const std::string_view part : words_in(word)) in_options.emplace(part);
  }
  Names given = in_options;
  for (const Knob& knob : description.params) given.insert(knob.name);
  MacroUses uses(given);
  for (const std::string& file : description.program.files) uses.read(read_kernel_source(file));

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
    if (!expression->comparisons().mixes_kinds) continue;
    warnings.push_back(
        fmt::format("in '{}', == or != takes the result of the other comparison, as in C; use && "
                    "or parentheses to say which is meant",
                    expression->text()));
  }
  return warnings;
}

}  // namespace lwstune::internal
