#include "tests/analysis/simulated_gate.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/compare/turns.h"
#include "base/stopwatch.h"
#include "bench/turn_order.h"

namespace lwstune::testing {
namespace {

using namespace internal;

// Starting a process takes as long as timing this many cases.
constexpr double kStartInCases = 2;

class SimulatedSuite {
 public:
  // The first `slowed` benchmarks are slower in the new build.
  SimulatedSuite(const Scenario& scenario, uint64_t seed, int slowed)
      : scenario_(scenario), slowed_(slowed), engine_(seed), levels_(scenario.benchmarks) {
    for (int i = 0; i < scenario.benchmarks; ++i) {
      names_.push_back(std::to_string(i));
      noises_.push_back(scenario.noise * std::exp(normal(scenario.noise_spread)));
    }
  }

  RunComparison judge() {
    const CompareOptions options{.threshold = scenario_.threshold};
    if (!scenario_.in_turns) {
      const Results base = run(names_, false, scenario_.processes);
      drift(1);
      return compare_results(base, run(names_, true, scenario_.processes), options);
    }
    Results base;
    Results fresh;
    for (int process = 0; process < scenario_.processes; ++process) {
      const Round round = run_round(names_, process);
      add_process(base, round.base);
      add_process(fresh, round.fresh);
    }
    planned_seconds_ = clock_.seconds();
    return compare_in_turns(base, fresh, options, scenario_.processes, planned_seconds_,
                            std::bind_front(&SimulatedSuite::run_round, this));
  }

  double time_factor() const {
    return scenario_.in_turns ? clock_.seconds() / planned_seconds_ : 1;
  }

 private:
  double normal(double size) { return size * normal_(engine_); }

  // For this share of a run's time.
  void drift(double share) {
    const double common = normal(scenario_.common_drift);
    for (double& level : levels_) level += (common + normal(scenario_.drift)) * std::sqrt(share);
  }

  Results run(const std::vector<std::string>& names, bool is_new, int processes) {
    Results results{{{"host_name", "simulated"}}};
    for (const std::string& name : names) {
      const int i = std::stoi(name);
      Benchmark& benchmark = results.benchmarks.emplace_back(Benchmark{name});
      const double ns = 1000 * (is_new && i < slowed_ ? 1 + scenario_.slowdown : 1);
      for (int process = 0; process < processes; ++process) {
        const double spike = std::bernoulli_distribution(scenario_.spikes)(engine_) ? 1.5 : 1;
        benchmark.samples_ns.push_back(ns * spike * std::exp(levels_[i] + normal(noises_[i])));
      }
    }
    clock_.advance(processes * (kStartInCases + static_cast<double>(names.size())));
    return results;
  }

  Round run_round(const std::vector<std::string>& names, int process) {
    Round round;
    for (const bool is_new : {!base_goes_first(process), base_goes_first(process)}) {
      drift(1.0 / scenario_.processes);
      (is_new ? round.fresh : round.base) = run(names, is_new, 1);
    }
    return round;
  }

  const Scenario& scenario_;
  int slowed_;
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
  std::vector<std::string> names_;
  std::vector<double> noises_;
  std::vector<double> levels_;
  SimulatedClock clock_;
  double planned_seconds_ = 0;
};

}  // namespace

Rates simulate_gate(const Scenario& scenario, uint64_t first_seed, int seeds) {
  Rates rates;
  for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    for (const int slowed : {0, scenario.slowed}) {
      SimulatedSuite suite(scenario, seed, slowed);
      const RunComparison found = suite.judge();
      rates.most_time = std::max(rates.most_time, suite.time_factor());
      if (slowed == 0) {
        rates.false_alarms += found.outcome == RunComparison::Outcome::kPassed ? 0 : 1;
        rates.usual_time += suite.time_factor();
      }
      for (int i = 0; i < slowed; ++i) rates.catches += found.findings[i].fails_gate() ? 1 : 0;
    }
  }
  return {rates.false_alarms / seeds, rates.catches / seeds / scenario.slowed,
          rates.usual_time / seeds, rates.most_time};
}

}  // namespace lwstune::testing
