// A case made runnable on a device. Search, measurement and benchmarks see only this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/opencl/program_source.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal {

// A candidate's failure is a result, not an error.
enum class Fault {
  kNone,
  kIllegal,  // known not to fit before any launch
  kBuild,
  kRefused,
  kHang,
  kCrash,
  kExit,
  kOverrun,
  kNoOutput,
  kWrong,
  kBadClock,  // the launch went well, but the device's timestamps make no sense
};

enum class Clock { kDevice, kHost };

// A launch of a few microseconds is limited by the host, and compiling can make it twice as slow
// even from another core: a virtual machine does not say which of its cores share one.
inline constexpr double kShortLaunchNs = 30e3;

struct Trial {
  Fault fault = Fault::kNone;
  std::string detail{};
  double ns = 0;             // one launch's share of the whole; from check(), 0 if it is not known
  size_t largest_group = 0;  // from build(): the most work items that the kernel allows in one

  bool ok() const { return fault == Fault::kNone; }
  bool gave_bad_output() const {
    return fault == Fault::kOverrun || fault == Fault::kNoOutput || fault == Fault::kWrong;
  }
  // For example "wrong output: byte 12 differs".
  std::string reason() const;
};

struct SearchSpace {
  std::vector<LaunchConfig> candidates;  // grouped by variant, each group's best guess first
  std::vector<LaunchConfig> copies;      // ways to copy as many bytes; time() takes them too
  int parallel_builds = 0;               // 0 where nothing needs building
};

// What no candidate can be much faster than.
enum class SpeedBound {
  kNone,
  kCopy,  // the work only moves bytes
};

class Workload {
 public:
  virtual ~Workload() = default;

  virtual SpeedBound speed_bound() const = 0;

  // Builds nothing.
  virtual SearchSpace space() = 0;
  // What a user gets with no database. It is built as the first candidate is.
  virtual LaunchConfig default_candidate() = 0;

  // Builds several at once, where it can. Candidates that differ only in the local size share a
  // build. time() and check() build what they need anyway.
  virtual std::vector<Trial> build(const std::vector<LaunchConfig>& configs) = 0;
  // What a candidate is built from, where another process could do that.
  virtual std::optional<ProgramSource> program(const LaunchConfig& /*config*/) { return {}; }
  // A hint: only launches are expected from here on, and none shorter than this.
  virtual void expect_no_more_builds(double /*shortest_ns*/) {}

  // Launches back to back.
  virtual Trial time(const LaunchConfig& config, int launches, Clock clock) = 0;
  // Launches once on a poisoned output, and compares it and its surroundings with the reference.
  virtual Trial check(const LaunchConfig& config) = 0;
};

}  // namespace lwstune::internal
