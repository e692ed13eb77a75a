#include "analysis/history/history.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "analysis/history/dates.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

Results run_at(int minute, double ns, const std::string& host = "h") {
  return {{{"date", fmt::format("2024-05-17T{:02}:{:02}:00Z", minute / 60, minute % 60)},
           {"commit", fmt::format("c{}", minute)},
           {"host_name", host}},
          {{.name = "a", .samples_ns = {ns}}}};
}

HistoryBuilder quiet_builder() {
  return {{.order = RunOrder::kName}, [](const std::string& warning) { ADD_FAILURE() << warning; }};
}

// What is found in `level` under noise.
HistorySeries series_of(int runs, uint64_t seed, const std::function<double(int)>& level,
                        double deviation = 0.02) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> noise(1, deviation);
  HistoryBuilder builder = quiet_builder();
  for (int i = runs - 1; i >= 0; --i)
    builder.add(run_at(i, level(i) * noise(engine)), fmt::format("run{}", i));
  return std::move(builder).finish().at(0).series.at(0);
}

std::vector<size_t> runs_of(const std::vector<HistoryChange>& changes) {
  std::vector<size_t> runs;
  std::ranges::transform(changes, std::back_inserter(runs), &HistoryChange::run);
  return runs;
}

// The runs at which it steps. It must not creep.
std::vector<size_t> steps_in(int runs, uint64_t seed, double (*level)(int)) {
  const HistorySeries series = series_of(runs, seed, level);
  EXPECT_THAT(series.creeps, IsEmpty()) << seed;
  return runs_of(series.steps);
}

std::function<double(int)> ramp(int from, int to, double rise) {
  return [=](int run) {
    return 100 * (1 + rise * std::clamp(1.0 * (run - from) / (to - from), 0.0, 1.0));
  };
}

TEST(History, FindsTheRunOfEachStep) {
  const auto level = [](int run) { return run < 30 ? 100.0 : run < 45 ? 125.0 : 90.0; };
  for (uint64_t seed = 0; seed < 30; ++seed) {
    EXPECT_THAT(steps_in(100, seed, level), ElementsAre(30, 45)) << seed;
  }
}

TEST(History, NeitherNoiseNorOneOutlierIsAStep) {
  const auto level = [](int run) { return run == 0 || run == 99 ? 300.0 : run == 40 ? 30 : 100; };
  for (uint64_t seed = 0; seed < 100; ++seed) {
    EXPECT_THAT(steps_in(100, seed, level), IsEmpty()) << seed;
  }
}

TEST(History, TwoRunsOnANewLevelAreAStep) {
  EXPECT_THAT(steps_in(20, 0, [](int run) { return run < 18 ? 100.0 : 140.0; }), ElementsAre(18));
}

TEST(History, ASmoothChangeIsOneCreepAndNoStep) {
  for (const auto& [runs, from, to, rise] :
       {std::tuple(30, 0, 29, 0.09), std::tuple(300, 0, 299, 0.09), std::tuple(200, 80, 130, 0.09),
        std::tuple(60, 0, 59, -0.2), std::tuple(100, 40, 52, 0.6)}) {
    for (uint64_t seed = 0; seed < 20; ++seed) {
      SCOPED_TRACE(fmt::format("{} over runs {} to {}, seed {}", rise, from, to, seed));
      const HistorySeries series = series_of(runs, seed, ramp(from, to, rise), 0.005);
      EXPECT_THAT(series.steps, IsEmpty());
      ASSERT_EQ(series.creeps.size(), 1);
      EXPECT_NEAR(series.creeps[0].ratio(), 1 + rise, 0.02);
      EXPECT_NEAR(series.creeps[0].last_run, from, (to - from) / 5.0);
      EXPECT_NEAR(series.creeps[0].run, to, (to - from) / 5.0);
    }
  }
}

TEST(History, ACreepShowsThroughNoiseOfAQuarterOfItsSize) {
  size_t creeps = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const HistorySeries series = series_of(100, seed, ramp(0, 99, 0.09));
    // About once in a hundred, such noise makes it look like a step.
    EXPECT_EQ(series.creeps.size() + series.steps.size(), 1) << seed;
    creeps += series.creeps.size();
  }
  EXPECT_GE(creeps, 95);
}

TEST(History, ACreepUnderTheThresholdIsLeftOut) {
  for (uint64_t seed = 0; seed < 50; ++seed)
    EXPECT_THAT(series_of(100, seed, ramp(0, 99, 0.035), 0.005).creeps, IsEmpty()) << seed;
}

TEST(History, SmallStepsAddUpToACreep) {
  const HistorySeries series = series_of(
      40, 0, [](int run) { return 100 + run / 10 * 3; }, 0.003);
  EXPECT_THAT(series.steps, IsEmpty());
  ASSERT_EQ(series.creeps.size(), 1);
  EXPECT_NEAR(series.creeps[0].ratio(), 1.09, 0.02);
}

TEST(History, ARegressionThatIsRevertedDoesNotHideACreep) {
  const auto level = [](int run) { return ramp(0, 59, 0.09)(run) * (run / 4 == 7 ? 1.3 : 1); };
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const HistorySeries series = series_of(60, seed, level, 0.005);
    EXPECT_THAT(runs_of(series.steps), ElementsAre(28, 32));
    ASSERT_EQ(series.creeps.size(), 1) << seed;
    EXPECT_NEAR(series.creeps[0].ratio(), 1.09, 0.02);
  }
}

TEST(History, AStepKeepsItsRunAmongCreeps) {
  const auto level = [](int run) {
    return ramp(0, 50, 0.1)(run) * ramp(70, 120, -0.1)(run) * (run < 60 ? 1 : 1.3);
  };
  const HistorySeries series = series_of(120, 0, level, 0.005);
  EXPECT_THAT(runs_of(series.steps), ElementsAre(60));
  ASSERT_EQ(series.creeps.size(), 2);
  EXPECT_STREQ(series.creeps[0].direction(), "slower");
  EXPECT_STREQ(series.creeps[1].direction(), "faster");
  EXPECT_NEAR(series.noise, 0.005, 0.002);
}

// The notes on a case whose time doubles with its copy's, and whose bytes grow by `growth`.
std::vector<std::string> notes_beside_copy(double growth) {
  HistoryBuilder builder = quiet_builder();
  for (int i = 0; i < 8; ++i) {
    Results run = run_at(i, 1);
    run.benchmarks.clear();
    for (const Role role : {Role::kTuned, Role::kCopy}) {
      Benchmark& added =
          run.benchmarks.emplace_back(Benchmark{fmt::format("k/{}", role_name(role))});
      added.samples_ns = {i < 4 ? 100.0 : 200.0};
      added.role = role;
      added.bytes = i < 4 ? 4096 : 4096 * growth;
    }
    builder.add(run, std::to_string(i));
  }
  return std::move(builder).finish().at(0).series.at(1).steps.at(0).notes;
}

TEST(History, ACopySpeaksForTheMachineOnlyWhileItsWorkIsTheSame) {
  EXPECT_THAT(notes_beside_copy(1),
              ElementsAre("copy moved too, by +100%, so look at the machine"));
  EXPECT_THAT(notes_beside_copy(2), ElementsAre("it moves 2.00 times the bytes"));
}

TEST(History, KeepsDevicesApart) {
  HistoryBuilder builder = quiet_builder();
  for (int i = 0; i < 20; ++i)
    builder.add(run_at(i, i < 10 ? 1 : 9, i < 10 ? "x" : "y"), std::to_string(i));
  const std::vector<DeviceHistory> devices = std::move(builder).finish();
  ASSERT_EQ(devices.size(), 2);
  for (const DeviceHistory& device : devices) {
    EXPECT_EQ(device.runs.size(), 10);
    EXPECT_THAT(device.series.at(0).steps, IsEmpty());
  }
}

TEST(History, ReadsTheDatesOfEveryLayout) {
  for (const char* text :
       {"2024-05-17T11:30:00+02:00", "2024-05-17T09:30:00Z", "2024-05-17 09:30:00",
        "05/17/24 09:30:00", "2024/05/17-09:30:00", "17/05/24 09:30:00", "17/05/2024 09:30:00",
        "5/17/2024 9:30:00 AM", "17.05.2024 09:30:00", "17.05.24 09:30:00"}) {
    EXPECT_EQ(parse_date(text), 1715938200) << text;
  }
  EXPECT_FALSE(parse_date("last week"));
}

}  // namespace
}  // namespace lwstune::testing
