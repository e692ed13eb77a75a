#pragma once

#include "base/json.h"
#include "lwstune/lookup.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline runtime {

struct LookupAccess {
  // For a caller that has read the file already, since a pipe can be read only once.
  static Database from_document(const Json& document);

  // Of the entry that gave one of the database's answers. Null where it has none. It may have been
  // copied from another case, and then only its values are right.
  static const Recipe* recipe_of(const Database& database, const Answer& answer);
  // Whether that entry's parameters are places in lists.
  static bool has_places(const Database& database, const Answer& answer);
};

}  // namespace lwstune::internal::inline runtime
