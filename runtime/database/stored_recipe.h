// A winner's Recipe as the field `recipe` of its entry.
//
// 0.2.0 copies the fields that it does not know to the entry that replaces theirs, and files are
// edited by hand. A recipe with another winner's sizes could make a kernel write out of bounds. So
// each has a checksum of itself, its winner and its entry's hashes, and counts only if that holds.
#pragma once

#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

// `entry` has its winner and hashes already.
void put_recipe(Json& entry, const Recipe& recipe);
// Empty unless it is well-formed and belongs to `winner`, which is the entry's.
std::optional<Recipe> recipe_in(const Json& entry, const LaunchConfig& winner);
bool has_recipe(const Json& entry);
void drop_foreign_recipe(Json& entry);

// Whether `params` holds places in lists, which mean nothing without the recipe.
bool has_places(const Json& entry);

// Without the checksum.
Json to_json(const Recipe& recipe);
Json values_to_json(const ParamValues& values);

}  // namespace lwstune::internal::inline runtime
