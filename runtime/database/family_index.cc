#include "runtime/database/family_index.h"

#include <nlohmann/json.hpp>

#include <set>

#include "runtime/database/document.h"
#include "runtime/database/record.h"
#include "runtime/database/stored_recipe.h"

namespace lwstune::internal::inline runtime {
namespace {

void note_local_sizes(const std::string& config_id, const Json& entry,
                      std::map<std::string, bool>& undescribed) {
  const std::optional<LaunchConfig> config = config_from(entry);
  if (!config) return;
  const std::optional<Recipe> recipe = recipe_in(entry, *config);
  const std::vector<Recipe::Stage> only{{config->variant, {}, config->lws}};
  for (const Recipe::Stage& stage :
       recipe && recipe->config_id == config_id ? recipe->stages : only)
    undescribed.try_emplace(stage.kernel, true).first->second &= stage.local.has_value();
}

}  // namespace

Json index_families(const Json& document) {
  std::set<std::string> current;
  // Each family that some case's entry for the same source has displaced, and that entry's.
  std::map<std::string, std::string> displaced;
  std::map<std::string, bool> undescribed;
  const auto is_described = [&](const Json& entry) {
    return family_of(document, entry).is_object() && config_from(entry);
  };
  for (const Json& record : document["devices"]) {
    for (const auto& item : record["entries"].items()) {
      const Json& first = item.value();
      if (!is_described(first)) {
        if (!text_of(first, "case_hash").empty()) note_local_sizes(item.key(), first, undescribed);
        continue;
      }
      const std::string family = text_of(first, "family");
      current.insert(family);
      for (const Json& other : member(member(record, kOtherEntries), item.key())) {
        if (is_described(other) && text_of(other, "family") != family &&
            text_of(other, "source_hash") == text_of(first, "source_hash"))
          displaced[text_of(other, "family")] = family;
      }
    }
  }
  // Its other entries are of sizes that the suite has dropped since.
  for (const auto& [older, newer] : displaced) {
    if (!displaced.contains(newer)) current.erase(older);
  }
  return {{"current", current}, {"undescribed", undescribed}};
}

}  // namespace lwstune::internal::inline runtime
