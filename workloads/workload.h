// A case made runnable on a device. Search, measurement and benchmarks see only this.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "backends/program_source.h"
#include "backends/trial.h"
#include "base/stopwatch.h"
#include "lwstune/launch_config.h"
#include "spec/kernel/space.h"

namespace lwstune::internal::inline spec {
struct KernelDescription;
}  // namespace lwstune::internal::inline spec

namespace lwstune::internal::inline workloads {

class Target;

struct FinishedBuild {
  LaunchConfig config;
  Trial trial;
  double seconds = 0;  // that its compiler took
  // Its time over the control's, if the board that built it has timed both. Else 0.
  double ratio_elsewhere = 0;
};

// Such a board takes the least of so many launches, and times the control again after so many.
constexpr int kLaunchesElsewhere = 2;
constexpr int kCandidatesForAControl = 6;

// What the checks so far say of the default, where its output is taken for the right one.
struct BaselineReview {
  bool is_judge = false;
  size_t rejected_settings = 0;  // that this process has seen
  bool is_outvoted = false;
  std::string doubt{};  // empty if there is none
  bool leaves_output_unwritten = false;
  bool is_stand_in = false;   // for an earlier one, whose launch failed
  std::string output_hash{};  // of what it or the reference gave; empty where all were given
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
  // Until the builds are cancelled, another board that builds a candidate may time it too.
  virtual void let_others_time(const LaunchConfig& /*control*/) {}

  // Launches back to back.
  virtual Trial time(const LaunchConfig& config, int launches, Clock clock) = 0;
  // Launches once on a poisoned output, and compares it and its surroundings with the reference.
  virtual Trial check(const LaunchConfig& config) = 0;
  // For a candidate that has passed check(): many launches, with other contents in all the memory
  // that is not its input. It makes a few, and then more for about `seconds`.
  virtual Trial stress_test(const LaunchConfig& config, double /*seconds*/) {
    return check(config);
  }
  // As check(), for a candidate of a later version of this case, on this one's inputs and by its
  // tolerance. It builds nothing of its own, and may leave more buffers than it had.
  virtual Trial check_successor(const KernelDescription& /*later*/, Target& /*target*/,
                                const LaunchConfig& /*config*/) {
    return {};
  }
  virtual BaselineReview review() { return {}; }

 private:
  std::deque<LaunchConfig> queued_;
};

}  // namespace lwstune::internal::inline workloads
