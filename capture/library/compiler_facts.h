// What the program's own compiler adds to its source. Only the driver in the program's own process
// can say, since it depends on the device, the options and the environment.
#pragma once

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

// If the text has conditionals, this builds a small program, once for each driver.
CompilerFacts compiler_facts(const ProgramText& text, cl_command_queue queue);

}  // namespace lwstune::internal::inline capture
