#pragma once

#include <string>

#include "base/json.h"

namespace lwstune::internal::inline analysis {

// The files of page/ as one, with `data` for the scripts to draw.
std::string fill_page(const Json& data);

}  // namespace lwstune::internal::inline analysis
