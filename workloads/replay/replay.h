// A landscape as a workload. Each build and launch takes its recorded time on a simulated clock.
#pragma once

#include <map>

#include "workloads/replay/landscape.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// What the replays of one landscape share. The first row is the default. Rows that differ only in
// lws_x, lws_y and lws_z share a build.
class IndexedLandscape {
 public:
  explicit IndexedLandscape(const Landscape& landscape);

  const Landscape& landscape() const { return landscape_; }
  const SpacePtr& space() const { return space_; }
  // Of repeated rows, the first.
  size_t row_of(const LaunchConfig& config) const;
  const std::vector<size_t>& distinct_rows() const { return distinct_rows_; }

 private:
  const Landscape& landscape_;
  SpacePtr space_;
  std::map<Point, size_t> rows_;
  std::vector<size_t> distinct_rows_;
};

// One compiler takes turns with the launches, as the worker's own does. Several run beside them.
class Replay final : public Workload {
 public:
  struct Evaluation {
    size_t row;
    double seconds;  // when its first launch ended
  };

  // Throws Stopped for a launch that would end after `budget_seconds`.
  Replay(const IndexedLandscape& index, size_t compilers, double budget_seconds);

  double seconds() const { return clock_.seconds(); }
  const std::vector<Evaluation>& evaluations() const { return evaluations_; }

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }
  SpacePtr space() override { return index_.space(); }
  LaunchConfig default_candidate() override;
  size_t compilers() const override { return free_at_.size(); }
  void queue_build(const LaunchConfig& config) override;
  std::optional<FinishedBuild> next_build(const Deadline& deadline) override;
  void cancel_builds() override;
  Trial time(const LaunchConfig& config, int launches, Clock clock) override;
  Trial check(const LaunchConfig& config) override { return time(config, 1, Clock::kDevice); }

 private:
  void spend(double seconds);

  const IndexedLandscape& index_;
  double budget_seconds_;
  SimulatedClock clock_;
  std::vector<double> free_at_;                  // for each compiler
  std::multimap<double, FinishedBuild> builds_;  // by when they end
  std::vector<bool> launched_;
  std::vector<Evaluation> evaluations_;
};

}  // namespace lwstune::internal::inline workloads
