// Compilers on other machines that have the same device and driver.
#pragma once

#include <optional>
#include <vector>

#include "backends/program_source.h"

namespace lwstune::internal::inline workloads {

class OtherCompilers {
 public:
  virtual ~OtherCompilers() = default;

  // It changes as machines come and go.
  virtual size_t count() = 0;
  // False for a program that cannot be built elsewhere.
  virtual bool submit(const ProgramSource& program) = 0;

  struct Answer {
    ProgramSource program;
    std::string binary;  // empty after any failure
    double seconds;
  };
  // Those that have come since the last call. It does not wait.
  virtual std::vector<Answer> answers() = 0;
};

}  // namespace lwstune::internal::inline workloads
