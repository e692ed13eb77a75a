// A winner's Recipe as the field `recipe` of its entry.
//
// Files are edited by hand, and a recipe with another winner's sizes could make a kernel write out
// of bounds. So each has a checksum of itself, its winner and its entry's hashes, and is ignored
// unless that holds.
#pragma once

#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

// `entry` has its winner and hashes already.
void put_recipe(Json& entry, const Recipe& recipe);
// Empty unless it is well-formed and belongs to `winner`, which is the entry's.
std::optional<Recipe> recipe_in(const Json& entry, const LaunchConfig& winner);
bool has_recipe(const Json& entry);
// Whether the entry's `params` alone could give wrong build options.
bool needs_recipe(const Json& entry);

// Without the checksum.
Json to_json(const Recipe& recipe);

}  // namespace lwstune::internal::inline runtime
