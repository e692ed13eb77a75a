#include "runtime/launch/baseline_guard.h"

#include "base/error.h"
#include "spec/kernel/family.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline runtime {
namespace {

// What stays the same when only a comment is edited.
Json rules_in(Json family) {
  family.erase("source_hash");
  for (Json& variant : family["variants"]) {
    variant.erase("fingerprint");
    variant.erase("source");
  }
  return family;
}

bool has_word(const Json& value, const std::string& word) {
  return std::ranges::count(words_in(compact_json(value)), word) > 0;
}

// A script may have worked its launch or its options out for the one size that it tuned.
bool may_have_fixed(const Json& variant, const Params& sizes, int64_t tuned) {
  Json global = Json::array({member(variant, "global")});
  for (const Json& stage : member(variant, "stages")) global.push_back(member(stage, "global"));
  return std::ranges::none_of(sizes,
                              [&](const auto& size) { return has_word(global, size.first); }) ||
         has_word({global, member(variant, "options"), member(variant, "define")},
                  std::to_string(tuned));
}

}  // namespace

void require_sound_baseline(const std::vector<FamilyOnDevice>& holders, const Params& sizes) {
  const Json& family = **holders.front().forms.begin();
  const Json rules = rules_in(family);
  if (std::ranges::any_of(holders.front().forms,
                          [&](const Json* form) { return rules_in(*form) != rules; })) {
    fail(StatusCode::kIllegalLaunch,
         "the tuned sizes have different rules or options, so there is no one baseline. Write them "
         "as expressions of the sizes, or drop the old ones with `lwstune db prune`");
  }
  std::map<std::string, std::set<int64_t>> tuned_values;
  for (const FamilyOnDevice& holder : holders) {
    for (const auto& [config_id, tuned] : holder.winners) {
      if (!holder.forms.contains(tuned.winner->family)) continue;
      if (tuned.winner->baseline_failed) fail(StatusCode::kIllegalLaunch, "it failed in tuning");
      for (const auto& [name, value] : sizes_in_id(family, config_id).value_or(Params{}))
        tuned_values[name].insert(value);
    }
  }
  for (const auto& size : sizes) {
    const std::set<int64_t>& values = tuned_values[size.first];
    if (values.size() != 1 || values.contains(size.second) ||
        std::ranges::none_of(member(family, "variants"), [&](const Json& variant) {
          return may_have_fixed(variant, sizes, *values.begin());
        }))
      continue;
    fail(StatusCode::kIllegalLaunch,
         "it was tuned only at {}={}, and its global size or options may hold only there. Tune a "
         "second size in the same case, or give it 'covers'",
         size.first, *values.begin());
  }
}

}  // namespace lwstune::internal::inline runtime
