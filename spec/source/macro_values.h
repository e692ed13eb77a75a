// The values that a program's macros end up with, in a form in which two can be compared.
#pragma once

#include "spec/source/preprocessor.h"

namespace lwstune::internal::inline spec {

// By name: a whole number in decimal, however it was written, or else the tokens without spaces.
// A name that is not defined is absent. One that may have several values has kUnknownToken.
using MacroValues = std::map<std::string, std::string>;

// After the first unit. A macro that is undefined again keeps its last value. Where the source
// cannot be followed, only the options count.
MacroValues macro_values_of(const SourceSet& sources);
MacroValues macro_values_of(std::string_view options);

}  // namespace lwstune::internal::inline spec
