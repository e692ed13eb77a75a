#include "bench/timing/timing.h"

#include <filesystem>

#include "base/error.h"
#include "bench/timing/case_bench.h"

namespace lwstune::internal::inline bench {
namespace {

// A case today and in the past. Either may be null.
struct Versions {
  CasePtr now;
  CasePtr past;
};

std::vector<Versions> pair_versions(const std::vector<CasePtr>& cases,
                                    const std::optional<PastVersion>& past) {
  std::vector<Versions> pairs;
  std::map<std::string_view, size_t> places;
  for (const CasePtr& one : cases) {
    places[one->config_id] = pairs.size();
    pairs.push_back({one, nullptr});
  }
  if (!past) return pairs;
  for (const CasePtr& one : past->cases) {
    const auto place = places.find(one->config_id);
    (place == places.end() ? pairs.emplace_back() : pairs[place->second]).past = one;
  }
  return pairs;
}

class SuiteTimer {
 public:
  SuiteTimer(const Database& database, const BenchPlan& plan, const WorkerOptions& worker,
             Host& host, BenchObserver& observer, const std::optional<PastVersion>& past)
      : database_(database), plan_(plan), worker_(worker), observer_(observer), host_(host) {
    if (!past) return;
    folder_ = std::filesystem::current_path();
    past_folder_ = past->working_folder;
    if (!past->database.empty()) require(past_database_.load(past->database));
  }

  void run(const std::vector<Versions>& cases) {
    for (int process = 0; process < plan_.processes; ++process) {
      observer_.before_process(process);
      run_process(cases, process);
      observer_.after_process(process);
    }
  }

 private:
  bool is_first(int process) const { return plan_.earlier_processes + process == 0; }

  void run_process(const std::vector<Versions>& cases, int process) {
    WorkerOptions options = worker_;
    is_in_past_ = false;
    if (is_first(process)) {
      options.warn = [this](const Diagnostic& one) {
        if (!is_in_past_) observer_.warn(one.message());
      };
    }
    RemoteWorkload workload(options);
    if (process == 0) observer_.started(context_ = describe_run(workload, host_));
    if (workload.device() != context_.device)
      fail(StatusCode::kDeviceError, "the device has gone: {}", context_.description);
    for (const auto& [now, past] : cases) {
      if (now && is_first(process)) workload.validate(*now, Case::Scope::kDefault);
    }
    const bool past_goes_first = base_goes_first(plan_.earlier_processes + process);
    for (const auto& [now, past] : cases) {
      std::vector<LaunchConfig> launches;
      bool has_past = past && past_goes_first && !time_case(workload, past, process, true).empty();
      if (now) launches = time_case(workload, now, process, false);
      if (past && !past_goes_first) has_past = !time_case(workload, past, process, true).empty();
      if (now && has_past && is_first(process)) compare_outputs(workload, *now, past, launches);
    }
  }

  void go_to(RemoteWorkload& workload, bool is_past) {
    if (std::exchange(is_in_past_, is_past) != is_past)
      workload.work_in(is_past ? past_folder_ : folder_);
  }

  // Returns the launches that gave the right output.
  std::vector<LaunchConfig> time_case(RemoteWorkload& workload, const CasePtr& one, int process,
                                      bool is_past) {
    go_to(workload, is_past);
    std::optional<CaseBench> bench;
    for (int repetition = process; repetition < plan_.repetitions; repetition += plan_.processes) {
      if (plan_.done.contains(repetition_key(one->config_id, repetition))) continue;
      host_.cool_down([this](const std::string& text) { observer_.warn(text); }, worker_.stop);
      CaseTiming timing{.config_id = one->config_id,
                        .repetition = repetition,
                        .process = process,
                        .host = context_.facts["host_name"]};
      try {
        if (!bench) {
          bench.emplace(one, is_past ? past_database_ : database_, plan_, workload,
                        [&](const std::string& text) {
                          if (is_first(process) && !is_past) observer_.warn(text);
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
      is_past ? observer_.past_timed(timing) : observer_.timed(timing);
    }
    return bench ? bench->right_launches() : std::vector<LaunchConfig>();
  }

  void compare_outputs(RemoteWorkload& workload, const Case& now, const CasePtr& past,
                       const std::vector<LaunchConfig>& launches) {
    // Both have been held against the op's own reference.
    if (now.files() == nullptr) return;
    go_to(workload, true);
    std::string change;
    const Status status = to_status([&] {
      for (const LaunchConfig& launch : launches) {
        workload.open(past);
        if (const Trial trial = workload.check_successor_in(folder_, now, launch); !trial.ok()) {
          change = trial.fault == Fault::kWrong ? trial.detail : trial.reason();
          return;
        }
      }
    });
    if (!status.ok()) change = "the outputs cannot be compared: " + status.message();
    if (!change.empty()) observer_.output_changed(now.config_id, change);
  }

  const Database& database_;
  const BenchPlan& plan_;
  const WorkerOptions& worker_;
  BenchObserver& observer_;
  Host& host_;
  RunContext context_;
  Database past_database_;
  std::string folder_;
  std::string past_folder_;
  bool is_in_past_ = false;  // the worker is
};

}  // namespace

std::string benchmark_name(const std::string& config_id, Role role) {
  return fmt::format("{}/{}", config_id, role_name(role));
}

std::string repetition_key(const std::string& config_id, int repetition) {
  return fmt::format("{}#{}", config_id, repetition);
}

void time_cases(const std::vector<CasePtr>& cases, const Database& database, const BenchPlan& plan,
                const WorkerOptions& worker, Host& host, BenchObserver& observer,
                const std::optional<PastVersion>& past) {
  SuiteTimer(database, plan, worker, host, observer, past).run(pair_versions(cases, past));
}

}  // namespace lwstune::internal::inline bench
