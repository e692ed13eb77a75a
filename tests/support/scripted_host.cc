#include "tests/support/scripted_host.h"

namespace lwstune::testing {

using internal::Trial;

Trial ScriptedHost::build(const LaunchConfig& config) {
  clock_.advance(costs_.build_seconds);
  return device_.build(config);
}

Trial ScriptedHost::time(const LaunchConfig& config, int launches, internal::Clock clock) {
  Trial trial = device_.time(config, launches, clock);
  clock_.advance(costs_.call_seconds + trial.ns * launches * 1e-9);
  return trial;
}

Trial ScriptedHost::check(const LaunchConfig& config) {
  Trial trial = device_.check(config);
  clock_.advance(costs_.check_seconds + trial.ns * 1e-9);
  return trial;
}

}  // namespace lwstune::testing
