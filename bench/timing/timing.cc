#include "bench/timing/timing.h"

#include "base/error.h"
#include "bench/timing/case_bench.h"

namespace lwstune::internal::inline bench {
namespace {

class SuiteTimer {
 public:
  SuiteTimer(const Database& database, const BenchPlan& plan, const WorkerOptions& worker,
             Host& host, BenchObserver& observer)
      : database_(database), plan_(plan), worker_(worker), observer_(observer), host_(host) {}

  void run(const std::vector<CasePtr>& cases) {
    for (int process = 0; process < plan_.processes; ++process) {
      observer_.before_process(process);
      run_process(cases, process);
      observer_.after_process(process);
    }
  }

 private:
  void run_process(const std::vector<CasePtr>& cases, int process) {
    WorkerOptions options = worker_;
    if (process == 0)
      options.warn = [this](const Diagnostic& one) { observer_.warn(one.message()); };
    RemoteWorkload workload(options);
    if (process == 0) {
      context_ = describe_run(workload, host_);
      observer_.started(context_);
      for (const CasePtr& one : cases) workload.validate(*one, Case::Scope::kDefault);
    } else if (workload.device() != context_.device) {
      fail(StatusCode::kDeviceError, "the device has gone: {}", context_.description);
    }
    for (const CasePtr& one : cases) {
      std::vector<int> repetitions;
      for (int i = process; i < plan_.repetitions; i += plan_.processes) {
        if (!plan_.done.contains(repetition_key(one->config_id, i))) repetitions.push_back(i);
      }
      if (!repetitions.empty()) time_case(workload, one, process, repetitions);
    }
  }

  void time_case(RemoteWorkload& workload, const CasePtr& one, int process,
                 const std::vector<int>& repetitions) {
    std::optional<CaseBench> bench;
    for (const int repetition : repetitions) {
      host_.cool_down([this](const std::string& text) { observer_.warn(text); }, worker_.stop);
      CaseTiming timing{.config_id = one->config_id,
                        .repetition = repetition,
                        .process = process,
                        .host = context_.facts["host_name"]};
      try {
        if (!bench) {
          bench.emplace(one, database_, plan_, workload, [&](const std::string& text) {
            if (process == 0) observer_.warn(text);
          });
        }
        timing.throttled = host_.throttled();
        bench->measure(timing);
      } catch (const Error& error) {
        timing.too_large = error.code() == StatusCode::kOutOfMemory;
        timing.bad_output = error.code() == StatusCode::kWrongOutput;
        for (RoleTiming& role : timing.roles) role = {.failure = error.what()};
      }
      timing.throttled = host_.throttled() || timing.throttled;
      timing.temperature = host_.temperature().value_or(0);
      observer_.timed(timing);
    }
  }

  const Database& database_;
  const BenchPlan& plan_;
  const WorkerOptions& worker_;
  BenchObserver& observer_;
  Host& host_;
  RunContext context_;
};

}  // namespace

std::string benchmark_name(const std::string& config_id, Role role) {
  return fmt::format("{}/{}", config_id, role_name(role));
}

std::string repetition_key(const std::string& config_id, int repetition) {
  return fmt::format("{}#{}", config_id, repetition);
}

void time_cases(const std::vector<CasePtr>& cases, const Database& database, const BenchPlan& plan,
                const WorkerOptions& worker, Host& host, BenchObserver& observer) {
  SuiteTimer(database, plan, worker, host, observer).run(cases);
}

}  // namespace lwstune::internal::inline bench
