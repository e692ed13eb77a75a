// The end of `compare` and of `bench --against` and `--against-commit`.
#pragma once

#include "analysis/compare/compare.h"
#include "cli/command.h"

namespace lwstune::cli {

struct VerdictOptions {
  void add_to(Command& command);
  bool given() const {
    return threshold || format || counter || better || allow_known_failures || allow_missing ||
           fail_on_missing || allow_other_device || allow_changed_output;
  }
  void check() const;

  internal::CompareOptions compare_options() const;
  // What to read in place of the time, or empty.
  std::string counter_name() const;
  // Prints the comparison, and returns the exit code.
  int give(const internal::RunComparison& comparison) const;

  std::optional<std::string> threshold;
  std::optional<std::string> format;
  std::optional<std::string> counter;
  std::optional<std::string> better;
  bool allow_known_failures = false;
  bool allow_missing = false;
  bool fail_on_missing = false;
  bool allow_other_device = false;
  bool allow_changed_output = false;
};

}  // namespace lwstune::cli
