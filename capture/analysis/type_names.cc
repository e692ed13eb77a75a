#include "capture/analysis/type_names.h"

#include <re2/re2.h>

#include <map>
#include <set>

#include "base/text.h"

namespace lwstune::internal::inline capture {

bool is_qualifier(const std::string& word) {
  static const RE2 kForm(
      "(__)?(const|volatile|restrict|global|constant|local|private|generic|read_only|write_only|"
      "read_write|static|extern|register|inline)(__)?");
  return RE2::FullMatch(word, kForm);
}

bool is_built_in_type(const std::string& word) {
  static const RE2 kForm(
      R"((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|void|bool|signed|unsigned|)"
      R"((size|ptrdiff|u?intptr|sampler|event|image[123]d\w*)_t|atomic_(u?int|u?long|float|double))");
  return RE2::FullMatch(word, kForm);
}

std::string underlying_type(const std::vector<LiveCode>& readings, std::string name) {
  std::map<std::string, std::set<std::string>> meanings;
  for (const LiveCode& code : readings) {
    for (const auto& [own, tokens] : typedefs_in(code))
      meanings[own].insert(join(tokens.first(tokens.size() - (tokens.back() == own ? 1 : 0)), " "));
  }
  for (std::set<std::string> seen; seen.insert(name).second && meanings[name].size() == 1;)
    name = *meanings[name].begin();
  return name;
}

}  // namespace lwstune::internal::inline capture
