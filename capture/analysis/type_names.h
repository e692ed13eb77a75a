#pragma once

#include "capture/analysis/live_code.h"

namespace lwstune::internal {

// What a type's name stands for, through typedefs and macros: "float4" for "realV". It stops at a
// name that has no one plain meaning.
std::string underlying_type(const LiveCode& code, std::string name);

}  // namespace lwstune::internal
