// The part of a program that a compiler might see, on any device. Conditionals and includes are
// followed, but macros are not expanded. A branch that depends on the driver's own macros counts as
// taken, and so does its alternative.
#pragma once

#include <map>

#include "capture/analysis/condition.h"
#include "capture/journal/records.h"

namespace lwstune::internal {

struct LiveCode {
  Tokens tokens;
  std::multimap<std::string, Tokens> macros;  // every body that each name may have had
  // False if a branch that may not be taken leaves a bracket open or closes one.
  bool has_sure_brackets = true;
  std::string doubt;  // why some of the code may be missing
};

LiveCode live_code_of(const ProgramText& program);

}  // namespace lwstune::internal
