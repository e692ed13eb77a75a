#include "workloads/replay/replay.h"

#include <algorithm>
#include <array>

#include "workloads/listed_space.h"

namespace lwstune::internal::inline workloads {
namespace {

LaunchConfig with_local_size(LaunchConfig config) {
  constexpr std::array kColumns{"lws_x", "lws_y", "lws_z"};
  constexpr int64_t kLargestSize = 1 << 20;
  LocalSize size{};
  for (size_t i = 0; i < 3; ++i) {
    const auto found = config.params.find(kColumns[i]);
    if (found == config.params.end() || found->second < 0 || found->second > kLargestSize)
      return config;
    size[i] = found->second;
  }
  const auto zeros = std::ranges::count(size, 0);
  if (zeros == 1 || zeros == 2) return config;
  for (const char* column : kColumns) config.params.erase(column);
  if (zeros == 0) config.lws = size;
  return config;
}

}  // namespace

IndexedLandscape::IndexedLandscape(const Landscape& landscape) : landscape_(landscape) {
  std::vector<LaunchConfig> candidates;
  std::ranges::transform(landscape.candidates, std::back_inserter(candidates), with_local_size);
  space_ = std::make_shared<ListedSpace>(candidates);
  for (size_t row = 0; row < candidates.size(); ++row) {
    if (rows_.emplace(space_->point_of(candidates[row]).value_or(Point{}), row).second)
      distinct_rows_.push_back(row);
  }
}

size_t IndexedLandscape::row_of(const LaunchConfig& config) const {
  return rows_.at(space_->point_of(config).value_or(Point{}));
}

Replay::Replay(const IndexedLandscape& index, size_t compilers, double budget_seconds)
    : index_(index),
      budget_seconds_(budget_seconds),
      free_at_(compilers),
      launched_(index.landscape().candidates.size()) {}

LaunchConfig Replay::default_candidate() {
  return space()->config_of(space()->best_guesses().front());
}

void Replay::queue_build(const LaunchConfig& config) {
  const std::vector<double>& builds_ms = index_.landscape().builds_ms;
  const double seconds = builds_ms.empty() ? 0 : builds_ms[index_.row_of(config)] / 1e3;
  double& free_at = *std::ranges::min_element(free_at_);
  free_at = std::max(free_at, clock_.seconds()) + seconds;
  builds_.emplace(free_at, FinishedBuild{config, {}, seconds});
}

std::optional<FinishedBuild> Replay::next_build(const Deadline& deadline) {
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

void Replay::cancel_builds() {
  builds_.clear();
  std::ranges::fill(free_at_, 0);
}

Trial Replay::time(const LaunchConfig& config, int launches, Clock /*clock*/) {
  const size_t row = index_.row_of(config);
  const std::optional<double>& ms = index_.landscape().times_ms[row];
  spend(ms.value_or(0) * launches / 1e3);
  if (!launched_[row]) evaluations_.push_back({row, clock_.seconds()});
  launched_[row] = true;
  if (!ms) return {Fault::kRefused, "it failed when it was recorded"};
  return {.ns = *ms * 1e6};
}

void Replay::spend(double seconds) {
  const double left = budget_seconds_ - clock_.seconds();
  clock_.advance(std::min(seconds, left));
  if (seconds > left) throw Stopped();
}

}  // namespace lwstune::internal::inline workloads
