#include "analysis/against/process_results.h"

#include "bench/timing/results_json.h"
#include "workloads/redaction.h"

namespace lwstune::internal::inline analysis {
namespace {

void add_timing(Benchmark& benchmark, const CaseTiming& timing, Role role, const Work& work,
                const std::string& counter) {
  const RoleTiming& own = timing.of(role);
  benchmark.launch = own.launch;
  benchmark.launch_source = own.source;
  benchmark.throttled = benchmark.throttled || timing.throttled;
  const double amount = counter == kBytesCounter ? work.bytes : work.flops;
  if (!own.failure.empty()) {
    benchmark.state = timing.too_large ? Benchmark::State::kSkipped : Benchmark::State::kFailed;
    benchmark.reason = redacted(own.failure);
  } else if (counter.empty() || role == Role::kCopy) {
    benchmark.samples_ns.push_back(own.ns);
  } else if (amount > 0) {
    benchmark.samples_ns.push_back(amount * 1e9 / own.ns);
  } else {
    benchmark.state = Benchmark::State::kSkipped;
    benchmark.reason = fmt::format("it has no counter '{}'", counter);
  }
}

}  // namespace

Results results_of_process(const std::vector<CasePtr>& cases, const BenchPlan& plan,
                           const BenchRecord& record, int process, const std::string& counter) {
  Results results{.context = record.context.facts, .counter = counter, .counters = {counter}};
  for (const CasePtr& one : cases) {
    for (const Role role : kRoles) {
      const std::string name = benchmark_name(one->config_id, role);
      Benchmark benchmark{.name = name + "/manual_time", .role = role, .config_id = one->config_id};
      for (const CaseTiming* timing : record.repetitions_of(one->config_id)) {
        if (timing->process == process && timing->of(role).source != kNoRoomForCopy)
          add_timing(benchmark, *timing, role, one->work, counter);
      }
      const bool is_timed = benchmark.state == Benchmark::State::kTimed;
      if (!is_timed) benchmark.samples_ns.clear();
      if (plan.wanted.contains(name) && (!is_timed || !benchmark.samples_ns.empty()))
        results.benchmarks.push_back(std::move(benchmark));
    }
  }
  return results;
}

}  // namespace lwstune::internal::inline analysis
