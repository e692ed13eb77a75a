#include "bench/timing/timing.h"

#include "bench/timing/case_bench.h"
#include "kernels/core/error.h"

namespace lwstune::internal {
namespace {

class SuiteTimer {
 public:
  SuiteTimer(const Database& database, const BenchPlan& plan, const SiteOptions& site,
             BenchObserver& observer)
      : database_(database), plan_(plan), site_(site), observer_(observer), host_(site.host) {
    // Nothing is compiled in batches here.
    site_.worker.jobs = 1;
  }

  void run(const std::vector<Case>& cases) {
    for (int process = 0; process < plan_.processes; ++process) {
      observer_.before_process(process);
      run_process(cases, process);
      observer_.after_process(process);
    }
  }

 private:
  void run_process(const std::vector<Case>& cases, int process) {
    RemoteWorkload workload(site_.worker);
    if (process == 0) {
      setting_ = describe_setting(workload, host_);
      observer_.started(setting_);
      for (const Case& one : cases) workload.validate(one);
    } else if (workload.device() != setting_.device) {
      fail(StatusCode::kDeviceError, "the device has gone: {}", setting_.description);
    }
    for (const Case& one : cases) {
      std::vector<int> repetitions;
      for (int i = process; i < plan_.repetitions; i += plan_.processes) {
        if (!plan_.done.contains(repetition_key(one.config_id, i))) repetitions.push_back(i);
      }
      if (!repetitions.empty()) time_case(workload, one, process, repetitions);
    }
  }

  void time_case(RemoteWorkload& workload, const Case& one, int process,
                 const std::vector<int>& repetitions) {
    std::optional<CaseBench> bench;
    for (const int repetition : repetitions) {
      host_.cool_down([this](const std::string& text) { observer_.warn(text); }, site_.worker.stop);
      CaseTiming timing{.config_id = one.config_id,
                        .repetition = repetition,
                        .process = process,
                        .host = setting_.facts["host_name"]};
      try {
        if (!bench) bench.emplace(one, database_, plan_, workload);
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
  SiteOptions site_;
  BenchObserver& observer_;
  Host host_;
  Setting setting_;
};

}  // namespace

std::string benchmark_name(const std::string& config_id, Role role) {
  return fmt::format("{}/{}", config_id, role_name(role));
}

std::string repetition_key(const std::string& config_id, int repetition) {
  return fmt::format("{}#{}", config_id, repetition);
}

void time_cases(const std::vector<Case>& cases, const Database& database, const BenchPlan& plan,
                const SiteOptions& site, BenchObserver& observer) {
  SuiteTimer(database, plan, site, observer).run(cases);
}

}  // namespace lwstune::internal
