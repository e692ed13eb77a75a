#include "workloads/worker/compile_ahead.h"

#include <algorithm>

namespace lwstune::internal::inline workloads {

CompileAhead::CompileAhead(const WorkerOptions& options, StartOf start_of)
    : start_of_(std::move(start_of)), worker_(options, [&](const Device& device) {
        limits_ = device.limits();
        pool_ = std::make_unique<CompilerPool>(device, options);
      }) {}

void CompileAhead::validate(const Case& one) {
  if (one.rules() == nullptr) return;
  // This is nearly all the baseline's build, which the search will find done.
  const Stopwatch watch;
  worker_.validate(one, Case::Scope::kDefault);
  validation_seconds_[one.config_id] = watch.seconds();
  worker_.validate(one, Case::Scope::kAllCandidates);
}

void CompileAhead::open(const CasePtr& one, std::span<const CasePtr> later) {
  cancel_builds();
  allow_compiling_beside_launches(false);
  // As many as could be compiled beside this one.
  later = later.first(std::min(later.size(), pool_->size() - 1));
  const bool is_next = !later_.empty() && later_.front() == one;
  later_defaults_ = is_next && later_defaults_ > 0 ? later_defaults_ - 1 : 0;
  later_.assign(later.begin(), later.end());
  baseline_seconds_ = validation_seconds_[one->config_id];
  pool_->run(Deadline(0));
  worker_.open(one);
  config_id_ = one->config_id;
  copy_program_ = compilers() > 1 ? worker_.unbuilt_copy_program() : std::nullopt;
  if (copy_program_) pool_->add(*copy_program_);
}

void CompileAhead::share_builds(Sharing sharing) {
  worker_.keep_programs(sharing != Sharing::kNone);
  pool_->keep_binaries(sharing != Sharing::kNone);
  times_roughly_ = sharing == Sharing::kWhileCompiling && !pool_->spare_cores().empty();
  if (sharing == Sharing::kWhileCompiling) return;
  for (const Wanted& wanted : std::exchange(shared_, {})) {
    if (wanted.program) pool_->abandon(*wanted.program);
  }
}

void CompileAhead::compile_shared(const LaunchConfig& config) {
  if (background_compilers() == 0) {
    built_in_worker_ = build_in_worker(config, {}, 0);
    if (built_in_worker_) built_in_worker_->config = setting_of(config);
    return;
  }
  const Wanted& wanted =
      shared_.emplace_back(Wanted{setting_of(config), worker_.unbuilt_program(config)});
  if (wanted.program) pool_->add(*wanted.program);
  pool_->run(Deadline(0));
}

std::optional<FinishedBuild> CompileAhead::next_shared(const Deadline& deadline) {
  if (built_in_worker_) return std::exchange(built_in_worker_, std::nullopt);
  for (bool has_waited = false; !shared_.empty(); has_waited = true) {
    pool_->run(has_waited ? deadline : Deadline(0));
    for (auto at = shared_.begin(); at != shared_.end(); ++at) {
      const auto compiled = at->program ? pool_->take(*at->program) : CompilerPool::Compiled{};
      if (!compiled) continue;
      FinishedBuild build{std::move(at->config), compiled->trial, compiled->seconds};
      shared_.erase(at);
      return build;
    }
    if (deadline.passed()) break;
    // In case a case's own search has given one up.
    for (const Wanted& wanted : shared_) pool_->add(wanted.program.value_or(ProgramSource{}));
  }
  return std::nullopt;
}

void CompileAhead::release_shared(const LaunchConfig& config) {
  worker_.release(config);
  if (const auto program = worker_.unbuilt_program(config)) pool_->forget(*program);
}

std::vector<LaunchConfig> CompileAhead::copies() {
  // Otherwise the worker compiles it at the first copy.
  if (const std::optional<ProgramSource> program = std::exchange(copy_program_, {})) {
    pool_->run(Deadline(0));
    const std::string binary = pool_->take(*program).value_or(CompilerPool::Compiled{}).binary;
    if (!binary.empty()) worker_.adopt(*program, binary);
  }
  return worker_.copies();
}

void CompileAhead::queue_build(const LaunchConfig& config) {
  const std::optional<ProgramSource> program =
      compilers() > 1 ? worker_.unbuilt_program(config) : std::nullopt;
  wanted_.push_back({config, program});
  if (!program) return;
  if (control_) pool_->offer_timing(*program, {config_id_, config, *control_});
  pool_->add(*program);
  pool_->run(Deadline(0));
}

std::optional<FinishedBuild> CompileAhead::next_build(const Deadline& deadline) {
  if (compilers() == 1 && !wanted_.empty()) {
    LaunchConfig config = wanted_.front().config;
    std::optional<FinishedBuild> build =
        build_in_worker(std::move(config), deadline, std::exchange(baseline_seconds_, 0));
    if (build) wanted_.pop_front();
    return build;
  }
  pool_->run(Deadline(0));
  while (true) {
    if (std::optional<FinishedBuild> build = take_compiled()) return build;
    if (wanted_.empty() || deadline.passed()) return std::nullopt;
    // In case the pool has dropped a binary, or two candidates had one program.
    for (const Wanted& wanted : wanted_) pool_->add(wanted.program.value_or(ProgramSource{}));
    compile_later_defaults();
    pool_->run(deadline);
  }
}

std::optional<FinishedBuild> CompileAhead::take_compiled() {
  for (auto at = wanted_.begin(); at != wanted_.end(); ++at) {
    const std::optional<ProgramSource> program = at->program;
    const std::optional<CompilerPool::Compiled> compiled =
        program ? pool_->take(*program)
                : CompilerPool::Compiled{.seconds = std::exchange(baseline_seconds_, 0)};
    if (!compiled) continue;
    LaunchConfig config = std::move(at->config);
    wanted_.erase(at);
    // A program's options may name a worker that has gone since. Its failure then says nothing.
    if (!compiled->trial.ok() && worker_.unbuilt_program(config) == program) {
      return FinishedBuild{config, compiled->trial, compiled->seconds};
    }
    const Stopwatch watch;
    if (program && !compiled->binary.empty()) worker_.adopt(*program, compiled->binary);
    std::optional<FinishedBuild> build =
        build_in_worker(std::move(config), {}, compiled->seconds + watch.seconds());
    // A program that was asked for earlier may have been timed for another size or local size.
    if (build && compiled->timed ==
                     TimingRequest{config_id_, build->config, control_.value_or(LaunchConfig{})})
      build->ratio_elsewhere = compiled->ratio_elsewhere;
    return build;
  }
  return std::nullopt;
}

std::optional<FinishedBuild> CompileAhead::build_in_worker(LaunchConfig config,
                                                           const Deadline& deadline,
                                                           double earlier_seconds) {
  const Stopwatch watch;
  const std::optional<Trial> trial = worker_.build_by(config, deadline);
  if (!trial) return std::nullopt;
  return FinishedBuild{std::move(config), *trial, earlier_seconds + watch.seconds()};
}

void CompileAhead::cancel_builds() {
  control_.reset();
  for (const Wanted& wanted : std::exchange(wanted_, {})) {
    if (wanted.program) pool_->abandon(*wanted.program);
  }
}

// For compilers that would be idle while this case waits for a build.
void CompileAhead::compile_later_defaults() {
  for (; later_defaults_ < later_.size() && pool_->has_idle_compiler(); ++later_defaults_) {
    if (const KnownPrograms* known = later_[later_defaults_]->known_programs())
      pool_->add(known->default_program(limits_));
  }
}

void CompileAhead::expect_launches(double shortest_ns) {
  allow_compiling_beside_launches(shortest_ns >= kShortLaunchNs && !pool_->spare_cores().empty());
}

// Starts on the next case's first programs.
void CompileAhead::expect_no_more_builds() {
  if (!beside_launches_) return;
  if (!later_.empty() && later_.front()->known_programs() != nullptr) {
    const Case& next = *later_.front();
    for (const ProgramSource& program :
         next.known_programs()->first_programs(limits_, start_of_(next), pool_->size()))
      pool_->add(program);
  }
  pool_->run(Deadline(0));
}

Trial CompileAhead::time(const LaunchConfig& config, int launches, Clock clock) {
  if (times_roughly_) return worker_.time(config, launches, clock);
  // Loading a driver uses the device too.
  if (beside_launches_ && !pool_->is_starting()) {
    Trial trial = worker_.time(config, launches, clock);
    // A candidate can be far shorter than was expected, and is then timed again without them.
    if (!trial.ok() || trial.ns >= kShortLaunchNs) return trial;
    allow_compiling_beside_launches(false);
  }
  pool_->pause();
  return worker_.time(config, launches, clock);
}

// A check's time only screens a candidate, and a slow one is taken again.
Trial CompileAhead::check(const LaunchConfig& config) {
  if (pool_->spare_cores().empty()) pool_->pause();
  return worker_.check(config);
}

Trial CompileAhead::stress_test(const LaunchConfig& config, double seconds) {
  if (pool_->spare_cores().empty()) pool_->pause();
  return worker_.stress_test(config, seconds);
}

// Keeps the launches off the compilers' cores meanwhile.
void CompileAhead::allow_compiling_beside_launches(bool allowed) {
  allowed = allowed || times_roughly_;
  if (std::exchange(beside_launches_, allowed) == allowed) return;
  Cores cores = allowed_cores();
  if (allowed) std::erase_if(cores, [&](int core) { return pool_->spare_cores().contains(core); });
  worker_.pin(cores);
}

}  // namespace lwstune::internal::inline workloads
