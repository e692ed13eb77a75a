// T1 is the format of tuning problems that Kernel Tuner and KTT share. A problem is translated to a
// suite's case, so nothing else knows of it.
#pragma once

#include <string>

#include "base/error.h"
#include "base/json.h"

namespace lwstune::internal::inline formats {

bool is_t1_problem(const Json& document);

// The problem's files are relative to `folder`, and so are the case's. `warn` is told what is
// ignored. A failure names the problem's own field.
Json case_from_t1(const Json& problem, const std::string& folder, const Warn& warn);

// Puts the problem's fields in place of the case's, in a message about that case.
Diagnostic in_terms_of_t1(Diagnostic mistake);

}  // namespace lwstune::internal::inline formats
