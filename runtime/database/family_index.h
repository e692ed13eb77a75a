// What a launch must know of all a database's devices together.
#pragma once

#include "base/json.h"

namespace lwstune::internal::inline runtime {

// `current` lists the keys of the families that some case's first entry belongs to, unless a newer
// form has displaced them. `undescribed` says, by kernel, whether each entry without a family gives
// it a local size.
Json index_families(const Json& document);

}  // namespace lwstune::internal::inline runtime
