#include "bench/runner.h"

#include <benchmark/benchmark.h>

#include "kernels/core/error.h"

namespace lwstune::internal {
namespace {

class Runner {
 public:
  Runner(const std::vector<Case>& cases, const Database& database, RemoteWorkload& workload)
      : cases_(cases), database_(database), workload_(workload) {}

  void run(benchmark::State& state, size_t index, Role role) {
    BenchOutcome& outcome =
        outcomes_.try_emplace(index, BenchOutcome{cases_[index].config_id}).first->second;
    std::string failure;
    try {
      failure = measure(state, bench_for(index), role, outcome);
    } catch (const Error& error) {
      outcome.too_large = error.code() == StatusCode::kOutOfMemory;
      outcome.bad_output = error.code() == StatusCode::kWrongOutput;
      failure = error.what();
    }
    if (failure.empty()) return;
    state.SkipWithError(failure.c_str());
    outcome.ns[static_cast<size_t>(role)] = 0;
    if (std::ranges::count(outcome.failures, failure) == 0) outcome.failures.push_back(failure);
  }

  std::vector<BenchOutcome> outcomes() const {
    std::vector<BenchOutcome> all;
    all.reserve(outcomes_.size());
    for (const auto& [index, outcome] : outcomes_) all.push_back(outcome);
    return all;
  }

 private:
  // Only one case holds memory at a time.
  CaseBench& bench_for(size_t index) {
    if (!bench_ || open_ != index) {
      bench_.reset();
      bench_ = std::make_unique<CaseBench>(cases_[index], database_, workload_);
      open_ = index;
    }
    return *bench_;
  }

  // Returns the reason for a failure.
  static std::string measure(benchmark::State& state, CaseBench& bench, Role role,
                             BenchOutcome& outcome) {
    const Contender& contender = bench.contender(role);
    double total_ns = 0;
    while (contender.trial.ok() && state.KeepRunningBatch(contender.launches)) {
      const double batch_ns = bench.time(role).ns * contender.launches;
      state.SetIterationTime(batch_ns * 1e-9);
      total_ns += batch_ns;
    }
    std::string label = to_string(contender.config);
    if (!contender.trial.ok()) {
      outcome.bad_output = outcome.bad_output || contender.trial.gave_bad_output();
      return fmt::format("{} ({}): {}", role_name(role), label, contender.trial.reason());
    }
    if (role == Role::kTuned) {
      outcome.tuned_config = label;
      outcome.source = contender.source;
      label += ", " + contender.source;
    }
    outcome.host_clock = bench.clock() == Clock::kHost;
    outcome.ns[static_cast<size_t>(role)] = total_ns / static_cast<double>(state.iterations());
    state.SetLabel(outcome.host_clock ? label + ", host clock" : label);
    return "";
  }

  const std::vector<Case>& cases_;
  const Database& database_;
  RemoteWorkload& workload_;
  std::unique_ptr<CaseBench> bench_;
  size_t open_ = 0;
  std::map<size_t, BenchOutcome> outcomes_;
};

}  // namespace

void initialize_benchmarks(std::vector<std::string> flags) {
  for (const std::string& flag : flags) {
    if (flag.starts_with("--benchmark_repetitions=-") || flag == "--benchmark_repetitions=0")
      reject("{}: it must be positive", flag);
  }
  // Device time is steadier than the host's, so a shorter run than the library's default will do.
  flags.insert(flags.begin(), {"lwstune", "--benchmark_min_time=0.05"});
  // The library keeps a pointer to the program's name.
  static std::vector<std::string> kept;
  kept = std::move(flags);
  std::vector<char*> arguments;
  arguments.reserve(kept.size());
  for (std::string& flag : kept) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] {
    reject("a --benchmark_ flag has a value that Google Benchmark does not take");
  });
  if (count > 1) reject("'{}' is no flag of lwstune bench or of Google Benchmark", arguments[1]);
}

std::vector<BenchOutcome> run_benchmarks(const std::vector<Case>& cases, const Database& database,
                                         RemoteWorkload& workload) {
  const DeviceId& device = workload.device();
  benchmark::AddCustomContext("device_backend", device.backend);
  benchmark::AddCustomContext("device_name", device.name);
  benchmark::AddCustomContext("device_vendor", device.vendor);
  benchmark::AddCustomContext("device_driver", device.driver);
  benchmark::AddCustomContext("device_compute_units", std::to_string(device.compute_units));

  for (const Case& one : cases) workload.validate(one);
  Runner runner(cases, database, workload);
  for (size_t i = 0; i < cases.size(); ++i) {
    for (const Role role : kRoles) {
      const std::string name = fmt::format("{}/{}", cases[i].config_id, role_name(role));
      benchmark::RegisterBenchmark(name.c_str(), [&runner, i, role](benchmark::State& state) {
        runner.run(state, i, role);
      })->UseManualTime();
    }
  }
  if (benchmark::RunSpecifiedBenchmarks() == 0) {
    reject("--benchmark_filter matches no benchmark");
  }
  benchmark::ClearRegisteredBenchmarks();
  return runner.outcomes();
}

}  // namespace lwstune::internal
