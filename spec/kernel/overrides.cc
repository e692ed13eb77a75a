#include "spec/kernel/overrides.h"

#include <algorithm>

#include "base/error.h"
#include "spec/kernel/variant_source.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

class OverrideFinder : Preprocessor {
 public:
  explicit OverrideFinder(const SourceSet& sources) : Preprocessor(sources) {
    // What cannot be followed is the compiler's to judge, but what came before it stands.
    std::ignore = to_status([&] { read_unit(sources.units[0]); });
    is_known_ = is_certain();
  }

  // `only`, if not empty, is another way to write the suite's value.
  bool is_overridden(const std::string& name, const std::string& only) const {
    Meanings meanings = meanings_of(name);
    if (read_.contains(name)) meanings.insert(read_.at(name).begin(), read_.at(name).end());
    return is_known_ && (only.empty() || !meanings.contains(" " + only)) &&
           std::ranges::none_of(first_meanings_of(name), [&](const std::string& first) {
             return first != kUndefined && meanings.contains(first);
           });
  }

 private:
  // A name in a macro's body counts as read there, since the macro may be used at once.
  void visit(const std::string& directive, std::string_view rest) override {
    const std::vector<std::string_view> words = words_in(rest);
    for (size_t i = directive == "define" || directive == "undef" ? 1 : 0; i < words.size(); ++i) {
      const std::string name(words[i]);
      // Whether it is defined tells only a flag's value.
      if (is_test_of_definition(i == 0 ? std::string_view(directive) : words[i - 1]) &&
          first_meanings_of(name).size() == 1)
        continue;
      read_[name].merge(meanings_of(name));
    }
  }

  std::map<std::string, Meanings> read_;  // what each name may mean where it is read
  bool is_known_ = false;
};

}  // namespace

void refuse_overrides(const KernelVariant& variant) {
  const SourceSet sources = source_set_of(variant);
  const OverrideFinder finder(sources);
  const auto refuse = [&](const char* kind, const std::string& name, const std::string& only) {
    if (!finder.is_overridden(name, only)) return;
    reject(
        "the source defines the {0} {1} itself, which overrides the suite's; put that under "
        "#ifndef {1}",
        kind, name);
  };
  for (const Parameter& parameter : variant.params) {
    const bool has_one = parameter.values.size() == 1;
    refuse("parameter", parameter.name,
           has_one ? value_text(parameter.value_at(parameter.values[0])) : "");
  }
  for (const Macro& macro : variant.macros) {
    refuse(variant.sizes.contains(macro.name) ? "size" : "macro", macro.name,
           macro.expression ? macro.expression->text() : value_text(macro.constant));
  }
}

}  // namespace lwstune::internal::inline spec
