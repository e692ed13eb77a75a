#include "tuner/case/programs.h"

#include <algorithm>

#include "tuner/search/working_set.h"

namespace lwstune::internal::inline tuner {
namespace {

// Half are kept, which is more than can be finalists.
constexpr size_t kMostLoadedPrograms = 128;

}  // namespace

Programs::State Programs::state(uint64_t program) const {
  if (compilers_ == 0) return State::kBuilt;
  const auto found = programs_.find(program);
  return found == programs_.end() ? State::kUnbuilt : found->second.state;
}

Programs::State Programs::state(const Point& point) const {
  return state(key_of(program_of(point)));
}

void Programs::queue(const Point& point) {
  if (state(point) != State::kUnbuilt) return;
  workload_.queue_build(space_.config_of(point));
  programs_.emplace(key_of(program_of(point)), Program{point});
  ++pending_;
}

std::optional<Programs::Built> Programs::next(const Deadline& deadline) {
  std::optional<FinishedBuild> build = pending_ > 0 ? workload_.next_build(deadline) : std::nullopt;
  if (!build) return std::nullopt;
  Program& program =
      programs_.at(key_of(program_of(space_.point_of(build->config).value_or(Point(3)))));
  program.trial = std::move(build->trial);
  program.state = program.trial.ok() ? State::kBuilt : State::kFailed;
  largest_group_ = std::max(largest_group_, program.trial.largest_group);
  --pending_;
  loaded_ += program.trial.ok() ? 1 : 0;
  ++builds_;
  build_seconds_ += build->seconds;
  return Built{program.point, build->seconds, build->ratio_elsewhere};
}

void Programs::cancel() {
  workload_.cancel_builds();
  std::erase_if(programs_,
                [](const auto& program) { return program.second.state == State::kPending; });
  pending_ = 0;
}

Trial Programs::failure_of(const Point& point) const {
  const auto found = programs_.find(key_of(program_of(point)));
  if (found == programs_.end()) return {};
  const Trial& built = found->second.trial;
  if (built.largest_group > 0 && std::cmp_greater(group_size_of(point), built.largest_group))
    return {Fault::kIllegal};
  return built;
}

bool Programs::looks_too_large(const Point& point) const {
  return largest_group_ > 0 && std::cmp_greater(group_size_of(point), largest_group_);
}

bool Programs::has_too_many() const { return loaded_ > kMostLoadedPrograms; }

void Programs::release_slowest(const std::vector<Point>& ranking) {
  std::unordered_set<uint64_t> kept;
  for (const Point& point : ranking) {
    if (kept.size() == kMostLoadedPrograms / 2) break;
    if (state(point) == State::kBuilt) kept.insert(key_of(program_of(point)));
  }
  loaded_ -= std::erase_if(programs_, [&](const auto& one) {
    const auto& [key, program] = one;
    if (program.state != State::kBuilt || kept.contains(key)) return false;
    workload_.release(space_.config_of(program.point));
    return true;
  });
}

}  // namespace lwstune::internal::inline tuner
