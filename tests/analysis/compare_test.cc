#include "analysis/compare/compare.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/analysis/simulated_gate.h"
#include "tests/support/random_case.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::Contains;
using ::testing::HasSubstr;
using Outcome = RunComparison::Outcome;

// Runs of a suite, with 2% of noise between processes and 3% on the one sample that each takes.
class Simulation {
 public:
  explicit Simulation(uint64_t seed, double drift = 0) : engine_(seed), drift_(drift) {}

  Results run(int benchmarks, int processes = 10, bool with_copies = false) {
    Results results{{{"host_name", "here"}}};
    for (int i = 0; i < benchmarks; ++i) {
      for (const Role role : {Role::kTuned, Role::kCopy}) {
        if (role == Role::kCopy && !with_copies) continue;
        Benchmark& one = results.benchmarks.emplace_back(
            Benchmark{.name = fmt::format("c{}/{}", i, role_name(role)),
                      .role = role,
                      .config_id = fmt::format("c{}", i)});
        const double level = 1000 * (i + 1) * noise(drift_);
        for (int p = 0; p < processes; ++p) {
          one.samples_ns.push_back(level * noise(0.02) * noise(0.03));
        }
      }
    }
    return results;
  }

 private:
  double noise(double size) { return std::exp(size * normal_(engine_)); }

  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
  double drift_;
};

void scale(Benchmark& benchmark, double factor) {
  for (double& ns : benchmark.samples_ns) ns *= factor;
}

// A rate from this many suites has an error of its own, so a miss is one by two standard errors.
// gate_rates runs enough of them for the figures in the manual.
void expect_rates(const Scenario& scenario, double most_alarms, double least_catches) {
  constexpr int kSeeds = 1000;
  const auto slack = [](double rate) { return 2 * std::sqrt(rate * (1 - rate) / kSeeds); };
  const Rates rates = simulate_gate(scenario, 0, kSeeds);
  EXPECT_LE(rates.false_alarms, most_alarms + slack(most_alarms));
  EXPECT_GE(rates.catches, least_catches);
  EXPECT_LE(rates.most_time, 2);
}

TEST(Compare, SeldomCriesWolfAndCatchesTenPercent) { expect_rates({}, 0.02, 0.9); }

// 1.5% in each of two runs.
constexpr double kDriftOfBothRuns = 0.0212;

TEST(Compare, UnderDriftSeldomCriesWolfAndCatchesFifteenPercent) {
  expect_rates({.drift = kDriftOfBothRuns, .slowdown = 0.15}, 0.02, 0.9);
}

// With ten processes, no test that has to estimate the drift gets so far; see the manual.
TEST(Compare, UnderDriftTwelveProcessesCatchTenPercent) {
  expect_rates({.processes = 12, .drift = 0.015}, 0.02, 0.8);
}

TEST(Compare, DriftOfTheWholeSuiteDoesNotHideTenPercent) {
  expect_rates({.common_drift = kDriftOfBothRuns}, 0.02, 0.8);
}

TEST(Compare, InTurnsSeldomCriesWolfAndCatchesSevenPercent) {
  expect_rates({.drift = 0.015, .slowdown = 0.07, .in_turns = true}, 0.02, 0.9);
}

TEST(Compare, InASmallSuiteAChangeDoesNotPassForDrift) {
  for (const int benchmarks : {6, 12, 20}) {
    expect_rates({.benchmarks = benchmarks, .slowdown = 0.12}, 0.05, 0.9);
    expect_rates({.benchmarks = benchmarks, .drift = kDriftOfBothRuns, .slowdown = 0.2}, 0.05, 0.9);
  }
}

TEST(Compare, ABenchmarkThatIsCalledSlowerIsNotAlsoDrift) {
  for (const double factor : {1.1, 1.15, 1.2, 1.3}) {
    for (int seed = 0; seed < 50; ++seed) {
      Simulation simulation(seed);
      const Results base = simulation.run(5);
      Results fresh = simulation.run(5);
      scale(fresh.benchmarks[0], factor);
      const RunComparison found = compare_results(base, fresh);
      if (found.findings[0].verdict != Verdict::kSlower) continue;
      EXPECT_LT(found.drift.value(), 0.04) << factor << ", seed " << seed;
    }
  }
}

TEST(Compare, ASteadyBenchmarkIsNotGivenTheNoiseOfTheOthers) {
  Results base;
  for (int i = 0; i < 6; ++i) {
    Benchmark& one = base.benchmarks.emplace_back(Benchmark{.name = std::to_string(i)});
    for (int p = 0; p < 10; ++p) one.samples_ns.push_back(100 + p * (i == 0 ? 0.5 : 10));
  }
  Results fresh = base;
  scale(fresh.benchmarks[0], 1.1);
  EXPECT_EQ(compare_results(base, fresh).findings[0].verdict, Verdict::kSlower);
}

TEST(Compare, SlowdownsOfManySizesAreNotAllDrift) {
  for (int seed = 0; seed < 20; ++seed) {
    Simulation simulation(seed);
    const Results base = simulation.run(6);
    Results fresh = simulation.run(6);
    for (int i = 1; i <= 4; ++i) scale(fresh.benchmarks[i], 1 + 0.1 * i);
    const RunComparison found = compare_results(base, fresh);
    EXPECT_TRUE(found.findings[3].fails_gate() && found.findings[4].fails_gate()) << seed;
  }
}

TEST(Compare, TellsASlowerMachineFromASlowerKernel) {
  Simulation simulation(1);
  const Results base = simulation.run(20, 10, true);
  Results fresh = simulation.run(20, 10, true);
  for (Benchmark& benchmark : fresh.benchmarks) scale(benchmark, 1.3);
  RunComparison found = compare_results(base, fresh);
  EXPECT_EQ(found.outcome, Outcome::kPassed);
  EXPECT_THAT(found.warnings, Contains(HasSubstr("the machine is")));
  EXPECT_THAT(found.findings[0].notes, Contains(HasSubstr("not the kernel")));

  scale(fresh.benchmarks[4], 1.2);
  found = compare_results(base, fresh);
  EXPECT_EQ(std::ranges::count_if(found.findings, &Finding::fails_gate), 1);
  EXPECT_TRUE(found.findings[4].fails_gate());
}

TEST(Compare, EveryKernelSlowerIsNeitherDriftNorTheMachine) {
  Simulation simulation(2);
  const Results base = simulation.run(20, 10, true);
  Results fresh = simulation.run(20, 10, true);
  for (size_t i = 0; i < 40; i += 2) scale(fresh.benchmarks[i], 1.2);
  EXPECT_EQ(std::ranges::count_if(compare_results(base, fresh).findings, &Finding::fails_gate), 20);
}

TEST(Compare, ASureChangeCountsOnlyPastTheThreshold) {
  const Results base{{}, {{.name = "a", .samples_ns = {100, 100.1, 99.9, 100}}}};
  Results fresh = base;
  scale(fresh.benchmarks[0], 1.03);
  EXPECT_EQ(compare_results(base, fresh).findings[0].verdict, Verdict::kSame);
  const Finding slower = compare_results(base, fresh, {.threshold = 0.02}).findings[0];
  EXPECT_EQ(slower.verdict, Verdict::kSlower);
  EXPECT_NEAR(slower.ratio, 1.03, 1e-9);
  EXPECT_TRUE(1.02 < slower.low && slower.low < 1.03 && 1.03 < slower.high && slower.high < 1.04);
  EXPECT_EQ(compare_results(fresh, base, {.threshold = 0.02}).findings[0].verdict,
            Verdict::kFaster);
}

TEST(Compare, WildSamplesAreTooNoisyToSay) {
  const Results base{{}, {{.name = "a", .samples_ns = {100, 150, 70, 120}}}};
  const Results fresh{{}, {{.name = "a", .samples_ns = {130, 90, 160, 100}}}};
  EXPECT_EQ(compare_results(base, fresh).findings[0].verdict, Verdict::kTooNoisy);
}

TEST(Compare, TheRunsThatItAsksForSettleANoisyVerdict) {
  const auto judge = [](int runs) {
    Results base{{}, {{.name = "a"}}};
    for (int run = 0; run < runs; ++run) base.benchmarks[0].samples_ns.push_back(90 + run % 2 * 20);
    Results fresh = base;
    scale(fresh.benchmarks[0], 1.07);
    return compare_results(base, fresh).findings[0];
  };
  const Finding noisy = judge(6);
  ASSERT_EQ(noisy.verdict, Verdict::kTooNoisy);
  const int more = noisy.remedy.value_or(Remedy{}).more_runs;
  EXPECT_EQ(judge(6 + more).verdict, Verdict::kSlower);
  EXPECT_EQ(judge(6 + more / 2).verdict, Verdict::kTooNoisy);
}

TEST(Compare, OneSampleASideGivesARatioAndNoVerdict) {
  const RunComparison found = compare_results({{}, {{.name = "a", .samples_ns = {100}}}},
                                              {{}, {{.name = "a", .samples_ns = {300}}}});
  EXPECT_EQ(found.outcome, Outcome::kNoVerdict);
  EXPECT_EQ(found.findings[0].verdict, Verdict::kTooFewSamples);
  EXPECT_NEAR(found.findings[0].ratio, 3, 1e-9);
}

TEST(Compare, ListsWhatCameAndWentAndWhatChanged) {
  Simulation simulation(3);
  Results base = simulation.run(4);
  Results fresh = simulation.run(4);
  fresh.context["host_name"] = "there";
  fresh.benchmarks[0].name = "another";
  base.benchmarks[1].launch = "lws=64";
  fresh.benchmarks[1].launch = "lws=128";
  const RunComparison found = compare_results(base, fresh);
  EXPECT_EQ(found.findings.front().verdict, Verdict::kAdded);
  EXPECT_EQ(found.findings.back().verdict, Verdict::kVanished);
  EXPECT_THAT(found.findings[1].notes, Contains("the launch changed from lws=64 to lws=128"));
  EXPECT_THAT(found.warnings, Contains("the devices differ: here, then there"));
  EXPECT_EQ(found.outcome, Outcome::kNoVerdict);
  EXPECT_EQ(compare_results(base, fresh, {.allow_other_device = true}).outcome,
            Outcome::kRegression);
  EXPECT_EQ(
      compare_results(base, fresh, {.allow_missing = true, .allow_other_device = true}).outcome,
      Outcome::kPassed);
}

TEST(Compare, NothingInCommonIsAnError) {
  EXPECT_THAT(error_of([] { compare_results(Simulation(0).run(2), {}); }),
              HasSubstr("no benchmark in common"));
}

}  // namespace
}  // namespace lwstune::testing
