// The end of `compare` and of `bench --against`.
#pragma once

#include "bench/results/results.h"
#include "cli/command.h"

namespace lwstune::cli {

struct VerdictOptions {
  void add_to(Command& command);
  bool given() const { return threshold || format; }
  void check() const;

  // Prints the comparison, and returns the exit code.
  int give(const internal::Results& base, const internal::Results& fresh) const;

  std::optional<std::string> threshold;
  std::optional<std::string> format;
};

}  // namespace lwstune::cli
