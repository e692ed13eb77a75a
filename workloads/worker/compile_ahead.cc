#include "workloads/worker/compile_ahead.h"

#include <algorithm>

namespace lwstune::internal {

CompileAhead::CompileAhead(const WorkerOptions& options, StartOf start_of)
    : start_of_(std::move(start_of)), worker_(options, [&](const Device& device) {
        limits_ = device.opencl.value_or(ClDevice{}).limits;
        compilers_.emplace(device, options.jobs, options.stop);
      }) {}

void CompileAhead::open(const CasePtr& one, std::span<const CasePtr> later) {
  unpin_worker();
  // As many as could be compiled beside this one.
  later = later.first(std::min(later.size(), compilers_->size() - 1));
  later_.assign(later.begin(), later.end());
  worker_.open(one);
}

SearchSpace CompileAhead::space() {
  SearchSpace space = worker_.space();
  space.parallel_builds *= static_cast<int>(compilers_->size());
  return space;
}

std::vector<Trial> CompileAhead::build(const std::vector<LaunchConfig>& configs) {
  if (compilers_->size() == 1) return worker_.build(configs);
  const std::vector<ProgramSource> wanted = worker_.unbuilt_programs(configs);
  wait_for_compilers();
  // The worker compiles a single program as fast.
  if (std::vector<ProgramSource> round = round_for(wanted); round.size() > 1) {
    compilers_->start(std::move(round));
    compilers_->wait();
  }
  for (const ProgramSource& program : wanted) {
    const std::string binary = compilers_->take_binary(program);
    if (!binary.empty()) worker_.adopt(program, binary);
  }
  return worker_.build(configs);
}

// Starts on the next case's first round, and keeps this one's launches off those cores.
void CompileAhead::expect_no_more_builds(double shortest_ns) {
  const Cores& spare = compilers_->spare_cores();
  if (shortest_ns < kShortLaunchNs || later_.empty() || spare.empty()) return;
  const Case& next = *later_.front();
  const std::vector<ProgramSource> first =
      next.first_programs(limits_, start_of_(next), compilers_->size());
  if (first.empty()) return;
  wait_for_compilers();
  compilers_->start(round_for(first));
  Cores timing = allowed_cores();
  std::erase_if(timing, [&](int core) { return spare.contains(core); });
  worker_.pin(timing);
  beside_launches_ = true;
}

Trial CompileAhead::time(const LaunchConfig& config, int launches, Clock clock) {
  if (beside_launches_) {
    Trial trial = worker_.time(config, launches, clock);
    // A candidate can be far shorter than was expected, and is then timed again without them.
    if (!trial.ok() || trial.ns >= kShortLaunchNs) return trial;
  }
  wait_for_compilers();
  return worker_.time(config, launches, clock);
}

Trial CompileAhead::check(const LaunchConfig& config) {
  if (!beside_launches_) wait_for_compilers();
  return worker_.check(config);
}

// Compilers that `wanted` would leave idle take the later cases' defaults.
std::vector<ProgramSource> CompileAhead::round_for(const std::vector<ProgramSource>& wanted) const {
  std::vector<ProgramSource> round;
  const auto has_room = [&] { return round.size() < compilers_->size(); };
  const auto add = [&](const ProgramSource& program) {
    if (has_room() && !compilers_->has_tried(program) && std::ranges::count(round, program) == 0)
      round.push_back(program);
  };
  std::ranges::for_each(wanted, add);
  for (const CasePtr& one : later_) {
    if (round.empty() || !has_room()) break;
    const std::optional<ProgramSource> program = one->default_program(limits_);
    if (!program) break;
    add(*program);
  }
  return round;
}

void CompileAhead::wait_for_compilers() {
  compilers_->wait();
  unpin_worker();
}

void CompileAhead::unpin_worker() {
  if (std::exchange(beside_launches_, false)) worker_.pin(allowed_cores());
}

}  // namespace lwstune::internal
