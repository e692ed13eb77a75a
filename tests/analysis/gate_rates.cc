// Prints the simulated rates of docs/performance.md.
//
//   gate_rates [SEEDS [FIRST_SEED [PART_OF_A_ROW'S_NAME]]]
#include <fmt/format.h>

#include <string>
#include <vector>

#include "tests/analysis/simulated_gate.h"

int main(int argc, char** argv) {
  using lwstune::testing::Scenario;
  const int seeds = argc > 1 ? std::stoi(argv[1]) : 10000;
  const uint64_t first_seed = argc > 2 ? std::stoull(argv[2]) : 1000000;
  const std::vector<std::pair<std::string, Scenario>> rows{
      {"as described", {.drift = 0.015}},
      {"12 processes", {.processes = 12, .drift = 0.015}},
      {"5 processes", {.processes = 5, .drift = 0.015}},
      {"no drift", {}},
      {"drift 3%", {.drift = 0.03}},
      {"drift common to all", {.common_drift = 0.015}},
      {"drift 1.5% more, common to all", {.drift = 0.015, .common_drift = 0.015}},
      {"noise 1%", {.noise = 0.01, .drift = 0.015}},
      {"noise 7%", {.noise = 0.07, .drift = 0.015}},
      {"noise unlike between benchmarks", {.noise_spread = 0.7, .drift = 0.015}},
      {"spikes in 3% of samples", {.spikes = 0.03, .drift = 0.015}},
      {"threshold 0", {.drift = 0.015, .threshold = 0}},
      {"5 slowed", {.drift = 0.015, .slowed = 5}},
      {"1 benchmark", {.benchmarks = 1, .drift = 0.015}},
      {"6 benchmarks", {.benchmarks = 6, .drift = 0.015}},
      {"6 benchmarks, noise 1%, drift 3%", {.benchmarks = 6, .noise = 0.01, .drift = 0.03}},
      {"15 benchmarks", {.benchmarks = 15, .drift = 0.015}},
      {"15 benchmarks, noise 1%, drift 3%", {.benchmarks = 15, .noise = 0.01, .drift = 0.03}},
      {"200 benchmarks", {.benchmarks = 200, .drift = 0.015}}};
  for (const bool in_turns : {false, true}) {
    for (auto [name, scenario] : rows) {
      name.insert(0, in_turns ? "against: " : "compare: ");
      if (argc > 3 && name.find(argv[3]) == std::string::npos) continue;
      scenario.in_turns = in_turns;
      scenario.slowdown = in_turns ? 0.07 : 0.1;
      const auto rates = simulate_gate(scenario, first_seed, seeds);
      fmt::print("{:44} false alarms {:4.1f}%, caught {:5.1f}%, time {:.2f}, at most {:.2f}\n",
                 name, 100 * rates.false_alarms, 100 * rates.catches, rates.usual_time,
                 rates.most_time);
      std::fflush(stdout);
    }
  }
}
