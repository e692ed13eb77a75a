// The clock and the compilers of a replay.
#pragma once

#include <deque>

#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// One compiler takes turns with the launches, as the worker's own does. Several run beside them,
// and so do those of other boards.
class SimulatedHost {
 public:
  struct Compilers {
    size_t on_each_board = 1;
    size_t boards = 1;
  };
  SimulatedHost(Compilers compilers, double budget_seconds)
      : budget_seconds_(budget_seconds),
        own_(compilers.on_each_board),
        building_(own_ * compilers.boards) {}

  double seconds() const { return clock_.seconds(); }
  // Throws Stopped where the budget ends.
  void spend(double seconds);

  size_t compilers() const { return building_.size(); }
  // What another board adds, if it gets the build.
  struct TimingElsewhere {
    double seconds;
    double ratio;
  };
  void queue_build(const LaunchConfig& config, double seconds, TimingElsewhere timing = {});
  std::optional<FinishedBuild> next_build(const Deadline& deadline);
  void cancel_builds();

 private:
  struct Build {
    FinishedBuild finished;
    double seconds_left;
  };
  void advance(double seconds, bool is_launching);
  void start_queued();

  double budget_seconds_;
  SimulatedClock clock_;
  size_t own_;                                  // the last so many compilers
  std::vector<std::optional<Build>> building_;  // by compiler
  std::deque<std::pair<FinishedBuild, TimingElsewhere>> queued_;
  std::deque<FinishedBuild> ended_;
};

}  // namespace lwstune::internal::inline workloads
