#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lwstune::internal {

using Tokens = std::vector<std::string>;

// The value of an #if whose macros have been replaced. A name stands for a value that is not known,
// so `0 && NAME` is false and `1 && NAME` is empty. So is anything malformed.
std::optional<bool> evaluate_condition(const Tokens& tokens);

}  // namespace lwstune::internal
