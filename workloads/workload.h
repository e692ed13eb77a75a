// A case made runnable on a device. Search, measurement and benchmarks see only this.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "kernels/opencl/program_source.h"
#include "lwstune/launch_config.h"
#include "workloads/space.h"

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
  kUnstable,  // its output differs between launches that start alike, as after a race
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
    return fault == Fault::kOverrun || fault == Fault::kNoOutput || fault == Fault::kWrong ||
           fault == Fault::kUnstable;
  }
  // For example "wrong output: byte 12 differs".
  std::string reason() const;
};

// Of the trial that gave this reason(). kRefused for any other text.
Fault fault_named_in(std::string_view reason);

struct FinishedBuild {
  LaunchConfig config;
  Trial trial;
  double seconds = 0;  // that its compiler took
};

// What the checks so far say of the default, where its output is taken for the right one.
struct BaselineReview {
  bool is_judge = false;
  size_t rejected_settings = 0;  // that this process has seen
  bool is_outvoted = false;
  std::string doubt{};  // empty if there is none
};

// The user or the budget has ended the run. It is no failure, so no handler of those catches it.
struct Stopped {};

// What no candidate can be much faster than.
enum class SpeedBound {
  kNone,
  kCopy,  // the work only moves bytes
};

class Workload {
 public:
  virtual ~Workload() = default;

  virtual SpeedBound speed_bound() const = 0;

  virtual SpacePtr space() = 0;
  // Ways to copy as many bytes; time() takes them too.
  virtual std::vector<LaunchConfig> copies() { return {}; }
  // What a user gets with no database. It is built as the space's first guess is.
  virtual LaunchConfig default_candidate() = 0;

  // How many programs can be built at once; 0 where nothing needs building.
  virtual size_t compilers() const = 0;
  // Builds at once, and waits. time() and check() also build what they need.
  virtual Trial build(const LaunchConfig& /*config*/) { return {}; }
  // What a candidate is built from, if that is still to do and another process could do it.
  virtual std::optional<ProgramSource> unbuilt_program(const LaunchConfig& /*config*/) {
    return {};
  }
  // Frees a candidate's program.
  virtual void release(const LaunchConfig& /*config*/) {}

  // The build queue. Unless these are overridden, next_build() itself builds the oldest.
  virtual void queue_build(const LaunchConfig& config) { queued_.push_back(config); }
  // One that has ended. Empty if none is queued, or none ends by the deadline.
  virtual std::optional<FinishedBuild> next_build(const Deadline& deadline);
  virtual void cancel_builds() { queued_.clear(); }

  // Hints: no launch should be shorter than this; nothing more will be built.
  virtual void expect_launches(double /*shortest_ns*/) {}
  virtual void expect_no_more_builds() {}

  // Launches back to back.
  virtual Trial time(const LaunchConfig& config, int launches, Clock clock) = 0;
  // Launches once on a poisoned output, and compares it and its surroundings with the reference.
  virtual Trial check(const LaunchConfig& config) = 0;
  // For a candidate that has passed check(): many launches, with other contents in all the memory
  // that is not its input. It makes a few, and then more for about `seconds`.
  virtual Trial stress_test(const LaunchConfig& config, double /*seconds*/) {
    return check(config);
  }
  virtual BaselineReview review() { return {}; }

 private:
  std::deque<LaunchConfig> queued_;
};

}  // namespace lwstune::internal
