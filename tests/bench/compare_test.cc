#include "bench/compare/compare.h"

#include <gmock/gmock.h>

#include <cmath>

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

void expect_rates(double drift, double slowdown, int benchmarks = 50) {
  int alarms = 0;
  int catches = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    Simulation simulation(seed, drift);
    const Results base = simulation.run(benchmarks);
    Results fresh = simulation.run(benchmarks);
    alarms += compare_results(base, fresh, 0.05).outcome == Outcome::kRegression ? 1 : 0;
    scale(fresh.benchmarks[seed % benchmarks], slowdown);
    catches += compare_results(base, fresh, 0.05).findings[seed % benchmarks].fails_gate() ? 1 : 0;
  }
  fmt::print("{} benchmarks, drift {}: {} alarms and {} catches in 1000\n", benchmarks, drift,
             alarms, catches);
  EXPECT_LE(alarms, 50);
  EXPECT_GE(catches, 900);
}

TEST(Compare, SeldomCriesWolfAndCatchesTenPercent) { expect_rates(0, 1.10); }

TEST(Compare, UnderDriftSeldomCriesWolfAndCatchesFifteenPercent) { expect_rates(0.015, 1.15); }

TEST(Compare, InASmallSuiteAChangeDoesNotPassForDrift) {
  for (const int benchmarks : {6, 12, 20}) {
    expect_rates(0, 1.12, benchmarks);
    expect_rates(0.015, 1.2, benchmarks);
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
  EXPECT_EQ(compare_results(base, fresh, 0.05).findings[0].verdict, Verdict::kSlower);
}

TEST(Compare, SlowdownsOfManySizesAreNotAllDrift) {
  for (int seed = 0; seed < 20; ++seed) {
    Simulation simulation(seed);
    const Results base = simulation.run(6);
    Results fresh = simulation.run(6);
    for (int i = 1; i <= 4; ++i) scale(fresh.benchmarks[i], 1 + 0.1 * i);
    const RunComparison found = compare_results(base, fresh, 0.05);
    EXPECT_TRUE(found.findings[3].fails_gate() && found.findings[4].fails_gate()) << seed;
  }
}

TEST(Compare, TellsASlowerMachineFromASlowerKernel) {
  Simulation simulation(1);
  const Results base = simulation.run(20, 10, true);
  Results fresh = simulation.run(20, 10, true);
  for (Benchmark& benchmark : fresh.benchmarks) scale(benchmark, 1.3);
  RunComparison found = compare_results(base, fresh, 0.05);
  EXPECT_EQ(found.outcome, Outcome::kPassed);
  EXPECT_THAT(found.warnings, Contains(HasSubstr("the machine is")));
  EXPECT_THAT(found.findings[0].notes, Contains(HasSubstr("not the kernel")));

  scale(fresh.benchmarks[4], 1.2);
  found = compare_results(base, fresh, 0.05);
  EXPECT_EQ(std::ranges::count_if(found.findings, &Finding::fails_gate), 1);
  EXPECT_TRUE(found.findings[4].fails_gate());
}

TEST(Compare, EveryKernelSlowerIsNeitherDriftNorTheMachine) {
  Simulation simulation(2);
  const Results base = simulation.run(20, 10, true);
  Results fresh = simulation.run(20, 10, true);
  for (size_t i = 0; i < 40; i += 2) scale(fresh.benchmarks[i], 1.2);
  EXPECT_EQ(
      std::ranges::count_if(compare_results(base, fresh, 0.05).findings, &Finding::fails_gate), 20);
}

TEST(Compare, ASureChangeCountsOnlyPastTheThreshold) {
  const Results base{{}, {{.name = "a", .samples_ns = {100, 100.1, 99.9, 100}}}};
  Results fresh = base;
  scale(fresh.benchmarks[0], 1.03);
  EXPECT_EQ(compare_results(base, fresh, 0.05).findings[0].verdict, Verdict::kSame);
  const Finding slower = compare_results(base, fresh, 0.02).findings[0];
  EXPECT_EQ(slower.verdict, Verdict::kSlower);
  EXPECT_NEAR(slower.ratio, 1.03, 1e-9);
  EXPECT_TRUE(1.02 < slower.low && slower.low < 1.03 && 1.03 < slower.high && slower.high < 1.04);
  EXPECT_EQ(compare_results(fresh, base, 0.02).findings[0].verdict, Verdict::kFaster);
}

TEST(Compare, WildSamplesAreTooNoisyToSay) {
  const Results base{{}, {{.name = "a", .samples_ns = {100, 150, 70, 120}}}};
  const Results fresh{{}, {{.name = "a", .samples_ns = {130, 90, 160, 100}}}};
  EXPECT_EQ(compare_results(base, fresh, 0.05).findings[0].verdict, Verdict::kTooNoisy);
}

TEST(Compare, OneSampleASideGivesARatioAndNoVerdict) {
  const RunComparison found = compare_results({{}, {{.name = "a", .samples_ns = {100}}}},
                                              {{}, {{.name = "a", .samples_ns = {300}}}}, 0.05);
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
  const RunComparison found = compare_results(base, fresh, 0.05);
  EXPECT_EQ(found.findings.front().verdict, Verdict::kAdded);
  EXPECT_EQ(found.findings.back().verdict, Verdict::kVanished);
  EXPECT_THAT(found.findings[1].notes, Contains("the launch changed from lws=64 to lws=128"));
  EXPECT_THAT(found.warnings, Contains("the devices differ: here, then there"));
  EXPECT_EQ(found.outcome, Outcome::kPassed);
}

TEST(Compare, NothingInCommonIsAnError) {
  EXPECT_THAT(error_of([] { compare_results(Simulation(0).run(2), {}, 0.05); }),
              HasSubstr("no benchmark in common"));
}

}  // namespace
}  // namespace lwstune::testing
