#include "tuner/tuning/candidate_pool.h"

#include <algorithm>

#include "tuner/measure/stopwatch.h"

namespace lwstune::internal {
namespace {

size_t group_size(const LaunchConfig& config) {
  const auto [x, y, z] = config.lws.value_or(LocalSize{});
  return x * y * z;
}

}  // namespace

CandidatePool::CandidatePool(Workload& workload) : workload_(workload), space_(workload.space()) {
  std::map<LaunchConfig, size_t> numbers;
  for (const LaunchConfig& config : space_.candidates) {
    program_of_.push_back(
        numbers.emplace(LaunchConfig{config.variant, config.params}, numbers.size()).first->second);
  }
  programs_.resize(numbers.size(), space_.parallel_builds == 0 ? Program{Trial{}} : Program{});
}

size_t CandidatePool::settle_default() {
  const LaunchConfig config = workload_.default_candidate();
  const auto listed = std::ranges::find(all(), config);
  if (listed != all().end()) return listed - all().begin();
  space_.candidates[0] = config;
  return 0;
}

size_t CandidatePool::build(const std::vector<size_t>& wanted) {
  std::vector<size_t> programs;
  std::vector<LaunchConfig> configs;
  for (const size_t i : wanted) {
    if (std::ssize(programs) == space_.parallel_builds) break;
    if (is_built(i) || std::ranges::count(programs, program_of_[i]) > 0) continue;
    programs.push_back(program_of_[i]);
    configs.push_back(space_.candidates[i]);
  }
  if (programs.empty()) return 0;
  const Stopwatch watch;
  const std::vector<Trial> trials = workload_.build(configs);
  build_seconds_ += watch.seconds();
  builds_ += programs.size();
  for (size_t i = 0; i < programs.size(); ++i) {
    programs_[programs[i]].built = trials[i];
    largest_group_ = std::max(largest_group_, trials[i].largest_group);
  }
  return programs.size();
}

Trial CandidatePool::obstacle(size_t i) const {
  Trial built = programs_[program_of_[i]].built.value_or(Trial{});
  if (built.largest_group > 0 && group_size(space_.candidates[i]) > built.largest_group) {
    return {Fault::kIllegal};
  }
  return built;
}

bool CandidatePool::looks_too_large(size_t i) const {
  return !is_built(i) && largest_group_ > 0 && group_size(space_.candidates[i]) > largest_group_;
}

}  // namespace lwstune::internal
