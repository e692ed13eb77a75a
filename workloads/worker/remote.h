#pragma once

#include <memory>
#include <set>

#include "backends/host/runner/toolchain.h"
#include "base/cores.h"
#include "base/error.h"
#include "workloads/case.h"
#include "workloads/devices.h"
#include "workloads/worker/other_compilers.h"
#include "workloads/worker/process.h"

namespace lwstune::internal::inline workloads {

struct WorkerOptions {
  std::string device;            // as choose_device() takes it
  double timeout = 20;           // for one launch, in seconds
  double build_timeout = 300;    // for one build, in seconds
  int jobs = 0;                  // programs to compile at once; 0 suits the machine
  std::function<bool()> stop{};  // polled while waiting; true throws Stopped
  WarnOf warn{};                 // called once with each of the worker's warnings
  OtherCompilers* other_compilers = nullptr;
  Toolchain toolchain{};                   // for functions; it must have been found
  Processor processor = this_processor();  // that those are built for
};

Trial timed_out_build(double timeout_seconds);

// A workload that runs in a worker process. When a candidate takes the worker down, that is the
// candidate's result, and the next call starts another.
class RemoteWorkload final : public Workload {
 public:
  // `on_device` is called as soon as the device is known, before the slow work of opening it.
  explicit RemoteWorkload(WorkerOptions options,
                          const std::function<void(const Device&)>& on_device = {});

  const DeviceId& device() const { return device_.id; }
  DeviceLimits limits() const { return device_.limits(); }
  std::string description() const {
    return describe(device_) + (compiler().empty() ? "" : ", with " + compiler());
  }
  // Empty where there are no functions.
  const std::string& compiler() const { return options_.toolchain.version; }
  const std::vector<std::string>& advice() const { return advice_; }

  // Fails, naming the case, for a user's kernel that does not compile or does not fit its case. A
  // case that the device must skip passes, and open() says so.
  void validate(const Case& one, Case::Scope scope);
  // Case::check(). The failure does not name the case.
  Space::Size check_case(const Case& one);

  // Frees the last case, and makes this workload `one`.
  void open(const CasePtr& one);
  // Whether the programs of one case stay when the next is opened.
  void keep_programs(bool keeps) { keeps_programs_ = keeps; }

  // The program of the copies, if the worker lacks it.
  std::optional<ProgramSource> unbuilt_copy_program();
  // Spares the worker a build.
  void adopt(const ProgramSource& program, const std::string& binary);
  // Keeps the thread that launches on these cores, in any later worker too.
  void pin(const Cores& cores);
  // Makes this the working folder of the cases that follow, in any later worker too.
  void work_in(const std::string& folder);
  // See Case::check_against(). The earlier version is the open case, and `later` works in `folder`.
  Trial check_successor_in(const std::string& folder, const Case& later,
                           const LaunchConfig& config);

  SpeedBound speed_bound() const override { return speed_bound_; }

  SpacePtr space() override;
  std::vector<LaunchConfig> copies() override;
  LaunchConfig default_candidate() override;
  size_t compilers() const override { return builds_ ? 1 : 0; }
  Trial build(const LaunchConfig& config) override {
    return build_by(config, {}).value_or(Trial{});
  }
  // Empty if the deadline passes first. Giving a build up costs the worker.
  std::optional<Trial> build_by(const LaunchConfig& config, const Deadline& deadline);
  std::optional<ProgramSource> unbuilt_program(const LaunchConfig& config) override;
  void release(const LaunchConfig& config) override;
  Trial time(const LaunchConfig& config, int launches, Clock clock) override;
  Trial check(const LaunchConfig& config) override;
  Trial stress_test(const LaunchConfig& config, double seconds) override;
  BaselineReview review() override;

  // One launch, after the caches have been emptied.
  Trial time_cold(const LaunchConfig& config, Clock clock);

 private:
  void start(const std::function<void(const Device&)>& on_device = {});
  void open_as_is();
  Json ask_compiler(const Json& request);
  void tell(const Json& request);
  Json exchange(const Json& request, std::optional<Deadline> deadline = {});
  Json ask(const Json& request);
  Json ask_about_case(const Json& request);
  Trial launch(const LaunchConfig& config, Json request);

  WorkerOptions options_;
  std::unique_ptr<WorkerProcess> process_;
  Device device_;
  std::vector<std::string> advice_;
  std::set<std::string> warned_;
  bool keeps_programs_ = false;
  Cores cores_;         // empty until it is pinned
  std::string folder_;  // empty for this process's
  CasePtr case_;
  SpeedBound speed_bound_ = SpeedBound::kNone;
  bool builds_ = false;
  bool case_is_open_ = false;
  // The candidates that this worker has launched, as far as "none", "one" or "several".
  std::vector<LaunchConfig> launched_;
};

}  // namespace lwstune::internal::inline workloads
