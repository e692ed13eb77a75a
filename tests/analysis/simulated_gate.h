// Simulated runs of a suite, judged by the code behind `compare` and `bench --against-commit`.
#pragma once

#include <cstdint>

namespace lwstune::testing {

// Each size is a standard deviation, relative to the time.
struct Scenario {
  int benchmarks = 50;
  int processes = 10;
  double noise = 0.036;     // of a sample: 2% between processes and 3% within one
  double noise_spread = 0;  // of the logarithm of that, between benchmarks
  double spikes = 0;        // the share of samples that take half as long again
  // Of the ratio between two runs: for each benchmark, and for all at once. With turns, a run's
  // drift builds up from process to process, and reaches both builds.
  double drift = 0;
  double common_drift = 0;
  double slowdown = 0.1;
  int slowed = 1;  // benchmarks
  double threshold = 0.05;
  bool in_turns = false;
};

struct Rates {
  double false_alarms = 0;  // the share of unchanged suites that do not pass
  double catches = 0;       // the share of slowed benchmarks that are called slower
  // Over that of the planned processes: the mean for unchanged suites, and the most for any.
  double usual_time = 0;
  double most_time = 0;
};

// Judges an unchanged and a slowed suite for each seed.
Rates simulate_gate(const Scenario& scenario, uint64_t first_seed, int seeds);

}  // namespace lwstune::testing
