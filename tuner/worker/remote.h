#pragma once

#include <memory>

#include "tuner/worker/process.h"
#include "tuner/workload/case.h"

namespace lwstune::internal {

struct WorkerOptions {
  std::string device;            // as choose_device() takes it
  double timeout = 20;           // for one launch, in seconds
  int jobs = 0;                  // programs to compile at once; 0 suits the machine
  std::function<bool()> stop{};  // polled while waiting; true throws Stopped
};

// A workload that runs in a worker process. When a candidate takes the worker down, that is the
// candidate's result, and the next call starts another.
class RemoteWorkload final : public Workload {
 public:
  explicit RemoteWorkload(WorkerOptions options);

  const DeviceId& device() const { return device_; }
  const std::string& description() const { return description_; }
  const std::vector<std::string>& advice() const { return advice_; }
  // How many programs the worker compiles at once.
  size_t compilers() const { return compilers_; }

  // Fails, naming the case, for a user's kernel that does not compile or does not fit its case.
  void validate(const Case& one);

  // Frees the last case, and makes this workload the case with `spec`.
  void open(const std::string& spec);

  // Names built-in cases that come after the open one. Idle compilers build their defaults.
  void expect(const std::vector<std::string>& specs);
  // Starts on such a case's first round of builds while this one is timed, if cores are to spare.
  void compile_ahead(const std::string& spec, const std::vector<LaunchConfig>& hints,
                     uint64_t seed);

  SearchSpace space() override;
  LaunchConfig default_candidate() override;
  std::vector<Trial> build(const std::vector<LaunchConfig>& configs) override;
  Trial time(const LaunchConfig& config, int launches, Clock clock) override;
  Trial check(const LaunchConfig& config) override;

  // One launch, after the caches have been emptied.
  Trial time_cold(const LaunchConfig& config, Clock clock);

 private:
  void start();
  Json exchange(const Json& request);
  Json ask(const Json& request);
  Json ask_about_case(const Json& request);
  Trial launch(const LaunchConfig& config, Json request);

  WorkerOptions options_;
  std::unique_ptr<WorkerProcess> process_;
  DeviceId device_;
  std::string description_;
  std::vector<std::string> advice_;
  size_t compilers_ = 0;
  std::string spec_;
  bool case_is_open_ = false;
  // The candidates that this worker has launched, as far as "none", "one" or "several".
  std::vector<LaunchConfig> launched_;
};

}  // namespace lwstune::internal
