#include "spec/kernel/macro_uses.h"

#include <utility>

#include "base/text.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {

MacroUses find_macro_uses(const Names& names, const std::vector<std::string>& files) {
  std::string code;
  for (const std::string& file : files) code += without_comments(read_kernel_source(file)) + "\n";
  MacroUses uses;
  std::string_view last_ifndef;
  for (const std::string_view line : split(code, "\n")) {
    const std::vector<std::string_view> words = words_in(line);
    const std::string_view directive = directive_in(line) && !words.empty() ? words[0] : "";
    const std::string_view guarded = directive.empty() ? "" : std::exchange(last_ifndef, "");
    if (directive == "include" && line.find_first_of("\"<") != line.npos) continue;
    for (size_t i = directive.empty() ? 0 : 1; i < words.size(); ++i) {
      const std::string_view name = words[i];
      if (!names.empty() && !names.contains(name)) continue;
      if (i == 1 && (directive == "define" || directive == "undef")) {
        if (directive != "define" || name != guarded) continue;
        // A test that only guards a default value says nothing of the parameter's use.
        uses.tested.erase(uses.tested.find(std::string(name)));
        uses.defaulted.emplace(name);
      } else if (!directive.empty() && is_test_of_definition(words[i - 1])) {
        uses.tested.emplace(name);
        if (directive == "ifndef") last_ifndef = name;
      } else {
        uses.read_values.emplace(name);
        if (directive != "if" && directive != "elif") uses.read_in_code.emplace(name);
      }
    }
  }
  return uses;
}

}  // namespace lwstune::internal::inline spec
