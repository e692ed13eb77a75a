// For each kernel of several sizes in a database: what few builds reach, and which wins where.
#pragma once

#include "base/json.h"

namespace lwstune::internal::inline analysis {

// A list. `device` names the record's.
Json families_in(const Json& document, const Json& record, const std::string& device);

}  // namespace lwstune::internal::inline analysis
