#include "workloads/replay/simulated_host.h"

#include <algorithm>

namespace lwstune::internal::inline workloads {

void SimulatedHost::spend(double seconds) {
  const double left = budget_seconds_ - clock_.seconds();
  clock_.advance(std::min(seconds, left));
  if (seconds > left) throw Stopped();
}

void SimulatedHost::queue_build(const LaunchConfig& config, double seconds) {
  double& free_at = *std::ranges::min_element(free_at_);
  free_at = std::max(free_at, clock_.seconds()) + seconds;
  builds_.emplace(free_at, FinishedBuild{config, {}, seconds});
}

std::optional<FinishedBuild> SimulatedHost::next_build(const Deadline& deadline) {
  if (builds_.empty()) return std::nullopt;
  const auto& [end, build] = *builds_.begin();
  const double wait = compilers() == 1 ? build.seconds : std::max(0.0, end - clock_.seconds());
  const double allowed = std::max(0.0, deadline.left());
  // A little more, so that rounding cannot leave the deadline still ahead.
  constexpr double kTickSeconds = 1e-6;
  spend(wait > allowed ? allowed + kTickSeconds : wait);
  if (wait > allowed) return std::nullopt;
  return std::move(builds_.extract(builds_.begin()).mapped());
}

void SimulatedHost::cancel_builds() {
  builds_.clear();
  std::ranges::fill(free_at_, 0);
}

}  // namespace lwstune::internal::inline workloads
