// A landscape as a workload. Each build and launch takes its recorded time on a simulated clock.
#pragma once

#include <map>

#include "workloads/replay/landscape.h"
#include "workloads/replay/simulated_host.h"

namespace lwstune::internal::inline workloads {

// With the columns lws_x, lws_y and lws_z as its local size, if it has them.
LaunchConfig with_local_size(LaunchConfig config);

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
  LaunchConfig default_candidate() const;
  double build_seconds(const LaunchConfig& config) const;
  Trial trial_of(const LaunchConfig& config) const;
  // Infinite if none of them has a time.
  double best_ms(const std::vector<size_t>& rows) const;

 private:
  const Landscape& landscape_;
  SpacePtr space_;
  std::map<Point, size_t> rows_;
  std::vector<size_t> distinct_rows_;
};

class Replay final : public Workload {
 public:
  struct Evaluation {
    size_t row;
    double seconds;  // when its first launch ended
  };

  // Throws Stopped for a launch that would end after `budget_seconds`.
  Replay(const IndexedLandscape& index, SimulatedHost::Compilers compilers, double budget_seconds);

  double seconds() const { return host_.seconds(); }
  const std::vector<Evaluation>& evaluations() const { return evaluations_; }

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }
  SpacePtr space() override { return index_.space(); }
  LaunchConfig default_candidate() override { return index_.default_candidate(); }
  size_t compilers() const override { return host_.compilers(); }
  void queue_build(const LaunchConfig& config) override;
  std::optional<FinishedBuild> next_build(const Deadline& deadline) override;
  void cancel_builds() override;
  void let_others_time(const LaunchConfig& control) override {
    control_ns_ = index_.trial_of(control).ns;
  }
  Trial time(const LaunchConfig& config, int launches, Clock clock) override;
  Trial check(const LaunchConfig& config) override { return time(config, 1, Clock::kDevice); }

 private:
  void note_launch(const LaunchConfig& config);

  const IndexedLandscape& index_;
  SimulatedHost host_;
  double control_ns_ = 0;  // while other boards may time
  std::vector<bool> launched_;
  std::vector<Evaluation> evaluations_;
};

}  // namespace lwstune::internal::inline workloads
