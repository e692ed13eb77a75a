// A program as its compiler sees it, once it has been preprocessed.
#pragma once

#include "capture/analysis/tokens.h"
#include "capture/journal/records.h"

namespace lwstune::internal {

struct LiveCode {
  Tokens tokens;
  std::vector<Tokens> pragmas{};
};

// One for each way in which the conditions may fall that `compiler` leaves open. Fails, with the
// reason, if some of the code may be missing.
std::vector<LiveCode> live_code_of(const ProgramText& program, const CompilerFacts& compiler);

// The program's build options and those that the driver adds, without quotes. The name that
// follows a -D or a -U is joined to it.
std::vector<std::string> option_words(const ProgramText& program, const CompilerFacts& compiler);

}  // namespace lwstune::internal
