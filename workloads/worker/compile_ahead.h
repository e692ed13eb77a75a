// Decides what is compiled ahead of need, when, and on which cores. To the tuner it is a workload
// whose builds are often ready sooner.
//
// Compiling beside a launch saves time but can disturb it. So compilers are idle during launches,
// unless those are long and the compilers have cores of their own.
#pragma once

#include <span>

#include "workloads/worker/compiler_pool.h"
#include "workloads/worker/remote.h"

namespace lwstune::internal {

class CompileAhead final : public Workload {
 public:
  using StartOf = std::function<SearchStart(const Case&)>;

  // `start_of` says how a later case's search will begin.
  CompileAhead(const WorkerOptions& options, StartOf start_of);

  RemoteWorkload& worker() { return worker_; }

  // `later` are the cases that come after it, in their order.
  void open(const CasePtr& one, std::span<const CasePtr> later);

  SpeedBound speed_bound() const override { return worker_.speed_bound(); }
  SearchSpace space() override;
  LaunchConfig default_candidate() override { return worker_.default_candidate(); }
  std::vector<Trial> build(const std::vector<LaunchConfig>& configs) override;
  void expect_no_more_builds(double shortest_ns) override;
  Trial time(const LaunchConfig& config, int launches, Clock clock) override;
  Trial check(const LaunchConfig& config) override;

 private:
  std::vector<ProgramSource> round_for(const std::vector<ProgramSource>& wanted) const;
  void wait_for_compilers();
  void unpin_worker();

  StartOf start_of_;
  ClLimits limits_;
  std::optional<CompilerPool> compilers_;
  RemoteWorkload worker_;  // after the two above, which its constructor sets
  std::vector<CasePtr> later_;
  bool beside_launches_ = false;
};

}  // namespace lwstune::internal
