#pragma once

#include <cstdint>
#include <optional>

#include "spec/source/tokens.h"

namespace lwstune::internal::inline spec {

// The value of an integer expression with no macros left. A name stands for a value that is not
// known, so `0 && NAME` is 0 and `1 && NAME` is empty. So is anything malformed.
std::optional<int64_t> evaluate_constant(const Tokens& tokens);

}  // namespace lwstune::internal::inline spec
