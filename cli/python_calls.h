// What the Python package asks of the program. The two are released together, so none of this is
// public, and no help shows it.
#pragma once

#include "boards/job.h"

namespace lwstune::cli {

// Tunes on this machine, and prints each event as a line of JSON: `files`, `device`, `progress`,
// `warning`, and at the end a `result` for each case.
int tune_for_python(internal::Job& job);
void send_error(const internal::Error& error);

}  // namespace lwstune::cli
