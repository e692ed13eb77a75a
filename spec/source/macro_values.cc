#include "spec/source/macro_values.h"

#include "base/error.h"
#include "base/text.h"
#include "spec/source/condition.h"
#include "spec/source/options.h"

namespace lwstune::internal::inline spec {
namespace {

class MacroReader final : public Preprocessor {
 public:
  MacroReader(const SourceSet& sources, const std::vector<size_t>& files) : Preprocessor(sources) {
    for (std::string_view word : sources.options) {
      if (word.starts_with("-D")) names_.emplace(take_until(word, '=').substr(2));
    }
    read_unit(files);
    for (const std::string& name : names_) note_value(name);
  }

  const MacroValues& values() const { return values_; }

 private:
  void visit(const std::string& directive, std::string_view rest) override {
    if (directive != "define" && directive != "undef") return;
    const std::string name = TokenCursor(tokens_in(rest)).next();
    names_.insert(name);
    if (directive == "undef") note_value(name);
  }

  void note_value(const std::string& name) {
    if (is_ambiguous(name)) return void(values_[name] = kUnknownToken);
    if (meanings_of(name).contains(kUndefined) || meanings_of(name).contains(kPredefined)) return;
    // A macro with arguments stays as its name, and its text then tells it from another.
    Tokens tokens{name};
    std::ignore = to_status([&] { tokens = expanded(tokens); });
    if (tokens == Tokens{name}) tokens = tokens_in(*meanings_of(name).begin());
    const std::optional<int64_t> number = evaluate_constant(tokens);
    values_[name] = number ? std::to_string(*number) : join(tokens, "");
  }

  std::set<std::string> names_;
  MacroValues values_;
};

}  // namespace

MacroValues macro_values_of(const SourceSet& sources) {
  MacroValues values;
  for (const std::vector<size_t>& files : {sources.units.front(), {}}) {
    if (to_status([&] { values = MacroReader(sources, files).values(); }).ok()) break;
  }
  return values;
}

MacroValues macro_values_of(std::string_view options) {
  return macro_values_of({{}, {{}}, option_words(options), drivers_define});
}

}  // namespace lwstune::internal::inline spec
