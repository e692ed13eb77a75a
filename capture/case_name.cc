#include "capture/case_name.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.h"

namespace lwstune::internal::inline capture {

std::string name_of_case(const std::string& kernel, const CaseName& name) {
  return fmt::format("{}-{:012x}{}{}{}", kernel, name.key, name.seal.empty() ? "" : "-", name.seal,
                     name.values == 0 ? "" : fmt::format("-{:08x}", name.values));
}

std::optional<CaseName> case_name_in(const std::string& config_id) {
  static const RE2 kForm(R"(\w+-([0-9a-f]{12})(?:-([0-9a-f]{6})(?:-([0-9a-f]{8}))?)?(?:_.*)?)");
  CaseName name{};
  std::string values;
  if (!RE2::FullMatch(config_id, kForm, RE2::Hex(&name.key), &name.seal, &values))
    return std::nullopt;
  if (!values.empty()) name.values = std::stoul(values, nullptr, 16);
  return name;
}

std::string seal_of(uint64_t key, const std::string& source_hash, const std::string& case_hash) {
  return hash_text(fmt::format("{} {} {}", key, source_hash, case_hash)).substr(0, 6);
}

}  // namespace lwstune::internal::inline capture
