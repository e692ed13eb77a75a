// Decides what is compiled ahead of need, when, and on which cores. To the tuner it is a workload
// whose queued builds go on while it does other things.
//
// Compiling beside a launch saves time but can disturb it. So compilers are paused for each timing,
// unless launches are long and the compilers have cores of their own.
#pragma once

#include <span>

#include "workloads/worker/compiler_pool.h"

namespace lwstune::internal::inline workloads {

class CompileAhead final : public Workload {
 public:
  using StartOf = std::function<SearchStart(const Case&)>;

  // `start_of` says how a later case's search will begin.
  CompileAhead(const WorkerOptions& options, StartOf start_of);

  const RemoteWorkload& worker() const { return worker_; }

  // Fails, naming the case, for a user's kernel that does not compile or does not fit its case.
  void validate(const Case& one);
  void validate_covers(const Case& one) { worker_.validate(one, Case::Scope::kCovers); }
  // `later` are the cases that come after it, in their order.
  void open(const CasePtr& one, std::span<const CasePtr> later);

  // For the sizes of a family. Builds then outlast the case that they were asked for in.
  enum class Sharing {
    kNone,
    kWhileCompiling,  // times are rough, so compilers with cores of their own are never paused
    kBuilt,
  };
  void share_builds(Sharing sharing);
  size_t background_compilers() const { return pool_->size() > 1 ? pool_->size() : 0; }
  void compile_shared(const LaunchConfig& config);
  // Gives its setting.
  std::optional<FinishedBuild> next_shared(const Deadline& deadline);
  void release_shared(const LaunchConfig& config);

  SpeedBound speed_bound() const override { return worker_.speed_bound(); }
  SpacePtr space() override { return worker_.space(); }
  std::vector<LaunchConfig> copies() override;
  LaunchConfig default_candidate() override { return worker_.default_candidate(); }
  size_t compilers() const override { return worker_.compilers() * pool_->size(); }
  void release(const LaunchConfig& config) override { worker_.release(config); }
  void queue_build(const LaunchConfig& config) override;
  std::optional<FinishedBuild> next_build(const Deadline& deadline) override;
  void cancel_builds() override;
  void expect_launches(double shortest_ns) override;
  void expect_no_more_builds() override;
  void let_others_time(const LaunchConfig& control) override { control_ = control; }
  Trial time(const LaunchConfig& config, int launches, Clock clock) override;
  Trial check(const LaunchConfig& config) override;
  Trial stress_test(const LaunchConfig& config, double seconds) override;
  BaselineReview review() override { return worker_.review(); }

 private:
  struct Wanted {
    LaunchConfig config;
    std::optional<ProgramSource> program;  // that the pool is compiling
  };

  std::optional<FinishedBuild> take_compiled();
  std::optional<FinishedBuild> build_in_worker(LaunchConfig config, const Deadline& deadline,
                                               double earlier_seconds);
  void compile_later_defaults();
  void allow_compiling_beside_launches(bool allowed);

  StartOf start_of_;
  DeviceLimits limits_;
  std::unique_ptr<CompilerPool> pool_;
  RemoteWorkload worker_;  // after the two above, which its constructor sets
  std::deque<Wanted> wanted_;
  std::vector<Wanted> shared_;
  std::optional<FinishedBuild> built_in_worker_;
  bool times_roughly_ = false;
  std::optional<ProgramSource> copy_program_;
  std::string config_id_;
  std::optional<LaunchConfig> control_;
  std::vector<CasePtr> later_;
  size_t later_defaults_ = 0;                         // how many of those have had theirs queued
  std::map<std::string, double> validation_seconds_;  // by config_id
  double baseline_seconds_ = 0;
  bool beside_launches_ = false;
};

}  // namespace lwstune::internal::inline workloads
