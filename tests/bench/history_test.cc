#include "bench/history/history.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "bench/history/dates.h"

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

// The runs at which `level` is found to step, under 2% of noise.
std::vector<size_t> steps_in(int runs, uint64_t seed, double (*level)(int)) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> noise(1, 0.02);
  HistoryBuilder builder;
  for (int i = runs - 1; i >= 0; --i) builder.add(run_at(i, level(i) * noise(engine)), "f");
  const std::vector<DeviceHistory> devices = std::move(builder).finish(0.05);
  std::vector<size_t> found;
  for (const HistoryStep& step : devices.at(0).series.at(0).steps) found.push_back(step.run);
  return found;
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

TEST(History, KeepsDevicesApart) {
  HistoryBuilder builder;
  for (int i = 0; i < 20; ++i) builder.add(run_at(i, i < 10 ? 1 : 9, i < 10 ? "x" : "y"), "f");
  const std::vector<DeviceHistory> devices = std::move(builder).finish(0.05);
  ASSERT_EQ(devices.size(), 2);
  for (const DeviceHistory& device : devices) {
    EXPECT_EQ(device.runs.size(), 10);
    EXPECT_THAT(device.series.at(0).steps, IsEmpty());
  }
}

TEST(History, ReadsTheDatesOfEveryLayout) {
  for (const char* text : {"2024-05-17T11:30:00+02:00", "2024-05-17T09:30:00Z",
                           "2024-05-17 09:30:00", "05/17/24 09:30:00", "2024/05/17-09:30:00"}) {
    EXPECT_EQ(parse_date(text), 1715938200) << text;
  }
  EXPECT_FALSE(parse_date("last week"));
}

}  // namespace
}  // namespace lwstune::testing
