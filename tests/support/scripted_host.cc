#include "tests/support/scripted_host.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <ctime>

namespace {

thread_local bool is_scripted = false;
thread_local int64_t scripted_ns = 0;

void pass(double seconds) { scripted_ns += std::llround(seconds * 1e9); }

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  if (clock != CLOCK_MONOTONIC || !is_scripted) {
    return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  }
  *now = {scripted_ns / 1'000'000'000, scripted_ns % 1'000'000'000};
  return 0;
}

namespace lwstune::testing {

using internal::Trial;

ScriptedHost::ScriptedHost(Workload& device, HostCosts costs) : device_(device), costs_(costs) {
  is_scripted = true;
}

ScriptedHost::~ScriptedHost() { is_scripted = false; }

std::vector<Trial> ScriptedHost::build(const std::vector<LaunchConfig>& configs) {
  pass(costs_.build_seconds);
  return device_.build(configs);
}

Trial ScriptedHost::time(const LaunchConfig& config, int launches, internal::Clock clock) {
  Trial trial = device_.time(config, launches, clock);
  pass(costs_.call_seconds + trial.ns * launches * 1e-9);
  return trial;
}

Trial ScriptedHost::check(const LaunchConfig& config) {
  Trial trial = device_.check(config);
  pass(costs_.check_seconds + trial.ns * 1e-9);
  return trial;
}

}  // namespace lwstune::testing
