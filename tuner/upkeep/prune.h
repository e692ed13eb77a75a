// Makes a database smaller.
#pragma once

#include "tuner/upkeep/suite_index.h"

namespace lwstune::internal::inline tuner {

struct PruneReport {
  size_t kept = 0;
  size_t dropped = 0;
  size_t stale = 0;  // of those kept
};

// A stale entry stays while its case has no current one, since lookups and searches still use it.
// The counts are of entries.
PruneReport prune(Json& document, const SuiteIndex& suites);

// Leaves only what lookups read.
void strip_for_shipping(Json& document);
// Whether it has nothing that strip_for_shipping() would take out.
bool is_stripped(const Json& document);

}  // namespace lwstune::internal::inline tuner
