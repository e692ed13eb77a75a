#include "workloads/replay/simulated_host.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace lwstune::internal::inline workloads {
namespace {

// For a program to reach another board, and its binary to come back.
constexpr double kRelaySeconds = 0.05;

}  // namespace

void SimulatedHost::spend(double seconds) { advance(seconds, true); }

void SimulatedHost::advance(double seconds, bool is_launching) {
  const double allowed = budget_seconds_ - clock_.seconds();
  clock_.advance(std::min(seconds, allowed));
  if (seconds > allowed) throw Stopped();
  const auto running =
      std::span(building_).first(compilers() - (is_launching && own_ == 1 ? 1 : 0));
  for (double left = seconds; left > 0;) {
    double step = left;
    for (const std::optional<Build>& build : running)
      step = build ? std::min(step, build->seconds_left) : step;
    left -= step;
    for (std::optional<Build>& build : running) {
      if (build) build->seconds_left -= step;
      if (!build || build->seconds_left > 0) continue;
      ended_.push_back(std::move(build->finished));
      build.reset();
    }
    start_queued();
  }
}

// Other boards' compilers come first.
void SimulatedHost::start_queued() {
  for (size_t i = 0; i < compilers() && !queued_.empty(); ++i) {
    if (building_[i]) continue;
    const auto& [build, timing] = queued_.front();
    Build& started = building_[i].emplace(Build{build, build.seconds});
    if (i + own_ < compilers()) {
      started.seconds_left += kRelaySeconds + timing.seconds;
      started.finished.ratio_elsewhere = timing.ratio;
    }
    queued_.pop_front();
  }
}

void SimulatedHost::queue_build(const LaunchConfig& config, double seconds,
                                TimingElsewhere timing) {
  if (seconds == 0) return ended_.push_back({config, {}, 0});
  queued_.push_back({{config, {}, seconds}, timing});
  start_queued();
}

std::optional<FinishedBuild> SimulatedHost::next_build(const Deadline& deadline) {
  double wait = INFINITY;
  for (const std::optional<Build>& build : building_)
    wait = build ? std::min(wait, build->seconds_left) : wait;
  if (ended_.empty() && std::isfinite(wait)) {
    // A little more, so that rounding cannot leave the deadline still ahead.
    constexpr double kTickSeconds = 1e-6;
    advance(std::min(wait, std::max(0.0, deadline.left()) + kTickSeconds), false);
  }
  if (ended_.empty()) return std::nullopt;
  FinishedBuild build = std::move(ended_.front());
  ended_.pop_front();
  return build;
}

void SimulatedHost::cancel_builds() {
  queued_.clear();
  ended_.clear();
  std::ranges::fill(building_, std::nullopt);
}

}  // namespace lwstune::internal::inline workloads
