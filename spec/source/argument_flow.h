#pragma once

#include <set>

#include "spec/source/outline.h"

namespace lwstune::internal::inline spec {

// The functions without a body, such as the built-in ones, that a parameter of `function` is passed
// to, directly or through the source's own. Any other use of it adds an empty name.
std::set<std::string> calls_reached(const Outline& outline, const std::string& function,
                                    const std::string& parameter);

}  // namespace lwstune::internal::inline spec
