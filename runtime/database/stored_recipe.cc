#include "runtime/database/stored_recipe.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "runtime/database/json_fields.h"

namespace lwstune::internal::inline runtime {
namespace {

constexpr const char* kRecipe = "recipe";
constexpr uint64_t kLargestExtent = std::min<uint64_t>(SIZE_MAX, uint64_t{1} << 53);

bool is_extent(const Json& value, int64_t least) {
  return value.is_number_integer() && value.get<int64_t>() >= least &&
         value.get<uint64_t>() <= kLargestExtent;
}

bool is_range(const Json& value) {
  return value.is_array() && !value.empty() && value.size() <= 3 &&
         std::ranges::all_of(value, [](const Json& size) { return is_extent(size, 1); });
}

std::optional<Recipe::Stage> stage_from(const Json& value) {
  const Json& kernel = member(value, "kernel");
  const Json& global = member(value, "global");
  const Json& local = member(value, "local");
  if (!is_c_string(kernel) || !is_range(global) || !(local.is_null() || is_range(local)))
    return std::nullopt;
  Recipe::Stage stage{kernel, global, std::nullopt};
  if (!local.is_null()) std::ranges::copy(local, stage.local.emplace(LocalSize{1, 1, 1}).begin());
  return stage;
}

std::optional<Recipe> recipe_from(const Json& value) {
  const Json& sources = member(value, "sources");
  const Json& options = member(value, "options");
  const Json& stages = member(value, "stages");
  const Json& counts = member(value, "counts");
  if (!sources.is_array() || !std::ranges::all_of(sources, is_c_string) || !is_c_string(options) ||
      !stages.is_array() || stages.empty() || !(counts.is_object() || counts.is_null())) {
    return std::nullopt;
  }
  Recipe recipe{sources,
                options,
                {},
                {},
                integers_of(value, "indices"),
                text_of(value, "config_id"),
                member(value, "derived") == true};
  for (const Json& item : stages) {
    std::optional<Recipe::Stage> stage = stage_from(item);
    if (!stage) return std::nullopt;
    recipe.stages.push_back(*std::move(stage));
  }
  for (auto item = counts.begin(); item != counts.end(); ++item) {
    if (!is_extent(*item, 0)) return std::nullopt;
    recipe.counts.emplace(item.key(), *item);
  }
  return recipe;
}

// Stored files hold it, so what it covers must never change.
std::string checksum(const Recipe& recipe, const Json& entry, const LaunchConfig& winner) {
  std::string text;
  const auto add = [&](std::string_view field) { text.append(field).push_back('\0'); };
  const auto add_number = [&](auto number) { add(fmt::format_int(number).c_str()); };
  const auto add_sizes = [&](const auto& sizes) {
    add_number(sizes.size());
    for (const size_t size : sizes) add_number(size);
  };
  add(recipe.config_id);
  add(text_of(entry, "source_hash"));
  add(text_of(entry, "case_hash"));
  add(winner.variant);
  add_sizes(winner.lws.value_or(LocalSize{}));
  Params indices = recipe.indices;
  indices.insert(winner.params.begin(), winner.params.end());
  for (const Params* numbers : {&std::as_const(indices), &recipe.counts}) {
    add_number(numbers->size());
    for (const auto& [name, number] : *numbers) {
      add(name);
      add_number(number);
    }
  }
  const ParamValues values = shown_params(winner);
  add_number(values.size());
  for (const auto& [name, value] : values) {
    add(name);
    add_number(value.index());
    add(value_text(value));
  }
  add(recipe.options);
  add_number(recipe.sources.size());
  for (const std::string& source : recipe.sources) add(source);
  for (const Recipe::Stage& stage : recipe.stages) {
    add(stage.kernel);
    add_sizes(stage.global);
    add_sizes(stage.local.value_or(LocalSize{}));
  }
  if (recipe.is_derived) add("derived");
  return hash_text(text);
}

}  // namespace

Json to_json(const Recipe& recipe) {
  Json value{{"config_id", recipe.config_id},
             {"sources", recipe.sources},
             {"options", recipe.options},
             {"stages", Json::array()}};
  for (const Recipe::Stage& stage : recipe.stages) {
    value["stages"].push_back({{"kernel", stage.kernel},
                               {"global", stage.global},
                               {"local", stage.local ? Json(*stage.local) : Json()}});
  }
  if (!recipe.counts.empty()) value["counts"] = recipe.counts;
  if (!recipe.indices.empty()) value["indices"] = recipe.indices;
  if (recipe.is_derived) value["derived"] = true;
  return value;
}

void put_recipe(Json& entry, const Recipe& recipe) {
  const std::optional<LaunchConfig> winner = config_from(entry);
  if (!winner) return;
  Json value = to_json(recipe);
  value["checksum"] = checksum(recipe, entry, *winner);
  entry[kRecipe] = std::move(value);
}

std::optional<Recipe> recipe_in(const Json& entry, const LaunchConfig& winner) {
  const Json& value = member(entry, kRecipe);
  if (!value.is_object()) return std::nullopt;
  std::optional<Recipe> recipe = recipe_from(value);
  if (recipe && text_of(value, "checksum") != checksum(*recipe, entry, winner)) recipe.reset();
  return recipe;
}

bool has_recipe(const Json& entry) {
  if (!entry.contains(kRecipe)) return false;
  const std::optional<LaunchConfig> winner = config_from(entry);
  return winner && recipe_in(entry, *winner);
}

bool needs_recipe(const Json& entry) {
  const Json& recipe = member(entry, kRecipe);
  return entry.contains("by_index") || recipe.contains("indices") || recipe.contains("derived") ||
         !std::ranges::all_of(member(entry, "params"), is_int64);
}

}  // namespace lwstune::internal::inline runtime
