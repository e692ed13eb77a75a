#pragma once

#include <vector>

#include "base/json.h"

namespace lwstune::internal::inline capture {

// A suite laid out for a person to edit: fields in their usual order, and an argument to a line.
std::string suite_text(const std::string& description, const std::vector<Json>& cases);

}  // namespace lwstune::internal::inline capture
