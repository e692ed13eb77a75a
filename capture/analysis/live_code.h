// A captured program as its compiler sees it.
#pragma once

#include "capture/journal/records.h"
#include "spec/source/readings.h"

namespace lwstune::internal::inline capture {

// One for each way in which the conditions may fall that `compiler` leaves open. Fails, with the
// reason, if some of the code may be missing.
std::vector<LiveCode> live_code_of(const ProgramText& program, const CompilerFacts& compiler);

// The program's build options, and those that the driver adds.
std::vector<std::string> option_words(const ProgramText& program, const CompilerFacts& compiler);

}  // namespace lwstune::internal::inline capture
