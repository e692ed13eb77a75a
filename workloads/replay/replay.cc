#include "workloads/replay/replay.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/listed_space.h"

namespace lwstune::internal::inline workloads {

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

LaunchConfig IndexedLandscape::default_candidate() const {
  return space_->config_of(space_->best_guesses().front());
}

double IndexedLandscape::build_seconds(const LaunchConfig& config) const {
  return landscape_.builds_ms.empty() ? 0 : landscape_.builds_ms[row_of(config)] / 1e3;
}

Trial IndexedLandscape::trial_of(const LaunchConfig& config) const {
  const std::optional<double>& ms = landscape_.times_ms[row_of(config)];
  if (!ms) return {Fault::kRefused, "it failed when it was recorded"};
  return {.ns = *ms * 1e6};
}

double IndexedLandscape::best_ms(const std::vector<size_t>& rows) const {
  double best = INFINITY;
  for (const size_t row : rows) best = std::min(best, landscape_.times_ms[row].value_or(best));
  return best;
}

Replay::Replay(const IndexedLandscape& index, SimulatedHost::Compilers compilers,
               double budget_seconds)
    : index_(index),
      host_(compilers, budget_seconds),
      launched_(index.landscape().candidates.size()) {}

void Replay::queue_build(const LaunchConfig& config) {
  SimulatedHost::TimingElsewhere timing{};
  if (control_ns_ > 0) {
    const double ns = index_.trial_of(config).ns;
    timing = {kLaunchesElsewhere * (ns + control_ns_ / kCandidatesForAControl) / 1e9,
              ns / control_ns_};
  }
  host_.queue_build(config, index_.build_seconds(config), timing);
}

std::optional<FinishedBuild> Replay::next_build(const Deadline& deadline) {
  std::optional<FinishedBuild> build = host_.next_build(deadline);
  if (build && build->ratio_elsewhere > 0) note_launch(build->config);
  return build;
}

void Replay::cancel_builds() {
  host_.cancel_builds();
  control_ns_ = 0;
}

void Replay::note_launch(const LaunchConfig& config) {
  const size_t row = index_.row_of(config);
  if (!launched_[row]) evaluations_.push_back({row, host_.seconds()});
  launched_[row] = true;
}

Trial Replay::time(const LaunchConfig& config, int launches, Clock /*clock*/) {
  host_.spend(index_.landscape().times_ms[index_.row_of(config)].value_or(0) * launches / 1e3);
  note_launch(config);
  return index_.trial_of(config);
}

}  // namespace lwstune::internal::inline workloads
