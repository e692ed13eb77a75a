#include "tuner/case/candidate_pool.h"

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"

namespace lwstune::internal {
namespace {

size_t group_size(const LaunchConfig& config) {
  const auto [x, y, z] = config.lws.value_or(LocalSize{});
  return x * y * z;
}

// The name of the only parameter whose values differ, if the programs are otherwise the same.
std::optional<std::string_view> only_difference(const LaunchConfig& a, const LaunchConfig& b) {
  if (a.variant != b.variant || a.params.size() != b.params.size()) return std::nullopt;
  const auto [mine, theirs] = std::ranges::mismatch(a.params, b.params);
  if (mine == a.params.end() || mine->first != theirs->first ||
      !std::equal(std::next(mine), a.params.end(), std::next(theirs))) {
    return std::nullopt;
  }
  return mine->first;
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

std::vector<size_t> CandidatePool::steps_from(size_t i) const {
  const LaunchConfig& centre = all()[i];
  const auto gap = [](auto a, auto b) {
    return std::abs(static_cast<double>(a) - static_cast<double>(b));
  };
  // By parameter and direction: how far away the nearest is, and its index.
  std::map<std::pair<std::string, bool>, std::tuple<double, bool, double, size_t>> nearest;
  for (size_t j = 0; j < size(); ++j) {
    const LaunchConfig& other = all()[j];
    const std::optional<std::string_view> changed = only_difference(centre, other);
    if (!changed) continue;
    const std::string name(*changed);
    const int64_t from = centre.params.at(name);
    const int64_t to = other.params.at(name);
    const std::tuple distance{gap(from, to), other.lws != centre.lws,
                              gap(group_size(other), group_size(centre)), j};
    auto& kept = nearest.try_emplace({name, to > from}, distance).first->second;
    kept = std::min(kept, distance);
  }
  std::vector<size_t> steps;
  steps.reserve(nearest.size());
  for (const auto& [direction, distance] : nearest) steps.push_back(std::get<3>(distance));
  return steps;
}

size_t CandidatePool::build(const std::vector<size_t>& wanted, ptrdiff_t most) {
  std::vector<size_t> programs;
  std::vector<LaunchConfig> configs;
  for (const size_t i : wanted) {
    if (std::ssize(programs) >= most) break;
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
