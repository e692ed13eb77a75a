// What `profile`, `capture` and `apply` share: another program, and the way into it.
#pragma once

#include "capture/observer.h"
#include "capture/tuned_sizes.h"
#include "cli/command.h"

namespace lwstune::cli {

// For those commands, sets what follows "--" aside, and returns the count of the other arguments.
// The option parser would take an argument such as "[a,b]" for a list.
int set_program_aside(int argc, char** argv);

struct ProgramOptions {
  void add_to(Command& command);
  // The program and its arguments.
  const std::vector<std::string>& command() const;
  internal::Via parsed_via() const;

  std::string via = "auto";
  std::vector<std::string> leftovers;
};

// Calls `conclude`, unless no launch was seen, which is an error. The exit code is the program's if
// that failed, and otherwise tells whether lwstune did.
int after_program(const internal::Observation& seen, const std::function<void()>& conclude);
void warn_of_gaps(const internal::Observation& seen);

internal::TunedSizes load_tuned_sizes(const std::string& database);
void report_hits(const internal::TunedSizes& sizes, const internal::Observation& seen);

}  // namespace lwstune::cli
