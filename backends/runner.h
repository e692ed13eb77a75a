// What the workloads of one process share.
#pragma once

#include <functional>

#include "backends/trial.h"
#include "base/error.h"

namespace lwstune::internal::inline backends {

// Set by a process that can afford to be killed.
struct RunnerHooks {
  // Called before launches with their number, and with 0 when they have ended.
  std::function<void(int launches)> watch{};
  // Whether the caches are to be emptied before the launch that is about to be timed.
  std::function<bool()> cold = [] { return false; };
  WarnOf warn = [](const Diagnostic&) {};
};

class WatchedLaunches {
 public:
  WatchedLaunches(const RunnerHooks& hooks, int launches) : hooks_(hooks) {
    if (hooks_.watch) hooks_.watch(launches);
  }
  ~WatchedLaunches() {
    if (hooks_.watch) hooks_.watch(0);
  }
  WatchedLaunches(const WatchedLaunches&) = delete;
  WatchedLaunches& operator=(const WatchedLaunches&) = delete;

 private:
  const RunnerHooks& hooks_;
};

// Turns a candidate's error into its result.
template <class Action>
Trial as_trial(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.code() == StatusCode::kIllegalLaunch) return {Fault::kIllegal, error.what()};
    return {error.code() == StatusCode::kBuildFailed ? Fault::kBuild : Fault::kRefused,
            error.what()};
  }
}

}  // namespace lwstune::internal::inline backends
