// Compilers on other machines: those that have the same device and driver, or for a function the
// one that has sent the job.
#pragma once

#include <functional>
#include <vector>

#include "backends/program_source.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal::inline workloads {

// For the machine that builds a candidate to time it too.
struct TimingRequest {
  std::string config_id;  // empty if it is not to
  LaunchConfig candidate;
  LaunchConfig control;

  bool operator==(const TimingRequest&) const = default;
};

class OtherCompilers {
 public:
  virtual ~OtherCompilers() = default;

  // It changes as machines come and go.
  virtual size_t count() = 0;
  // False for a program that cannot be built elsewhere.
  virtual bool submit(const ProgramSource& program, const TimingRequest& timing) = 0;

  struct Answer {
    ProgramSource program;
    std::string binary;  // empty after any failure
    double seconds;
    TimingRequest timed;
    double ratio;       // see FinishedBuild
    std::string log{};  // of a function that does not compile
  };
  // Those that have come since the last call. It does not wait.
  virtual std::vector<Answer> answers() = 0;
  // This one does. Throws Stopped.
  virtual Answer build(const ProgramSource& program, const std::function<bool()>& stop) = 0;
};

}  // namespace lwstune::internal::inline workloads
