#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "base/files.h"
#include "base/statistics.h"
#include "formats/landscape/landscape.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"
#include "tests/tuner/landscapes.h"
#include "tuner/case/tune_case.h"
#include "tuner/simulate/simulate.h"
#include "workloads/listed_space.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<size_t> rows_of(const std::vector<Replay::Evaluation>& trace) {
  std::vector<size_t> rows;
  std::ranges::transform(trace, std::back_inserter(rows), &Replay::Evaluation::row);
  return rows;
}

TEST(Simulate, LearnsWhereRandomSearchCannot) {
  const Simulation result = simulate(bowl(), {.evaluations = 100, .seeds = 6});
  EXPECT_GT(result.of_optimum, 0.95);
  EXPECT_LT(result.random_of_optimum, 0.85);
  for (const auto& trace : result.traces) {
    const std::vector<size_t> rows = rows_of(trace);
    EXPECT_EQ(rows.size(), 100);
    EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), 100);
  }
  EXPECT_EQ(rows_of(simulate(bowl(), {.evaluations = 100}).traces[0]), rows_of(result.traces[0]));
}

TEST(Simulate, LearnsAsLongWhateverTheBuildsCost) {
  for (const size_t compilers : {1, 8}) {
    const Simulation result =
        simulate(with_builds(bowl(), 30), {.compilers = {compilers}, .seeds = 2});
    EXPECT_EQ(result.of_optimum, 1);
    EXPECT_GT(result.evaluations, 250);
    EXPECT_LT(result.evaluations, 400);
  }
}

TEST(Simulate, LearnsWhichSettingsBuildSlowly) {
  // The parameter changes only the build's time.
  Landscape landscape;
  const Landscape plain = bowl();
  for (size_t row = 0; row < 2 * plain.candidates.size(); ++row) {
    landscape.candidates.push_back(plain.candidates[row / 2]);
    landscape.candidates.back().params["unroll"] = static_cast<int64_t>(row % 2);
    landscape.times_ms.push_back(plain.times_ms[row / 2]);
    landscape.builds_ms.push_back(row % 2 == 1 ? 60000 : 500);
  }
  const Simulation result = simulate(landscape, {.evaluations = 80, .seeds = 4});
  EXPECT_LT(result.seconds, 80 * 60 / 5);
}

TEST(Simulate, AFailureGivesNoTime) {
  // Slow launches, so that a candidate is timed before it is checked.
  const Landscape landscape = parse_landscape("x,time_ms\n1,30\n2,failed\n3,20\n4,failed\n", "f");
  const IndexedLandscape index(landscape);
  Replay replay(index, {}, INFINITY);
  SearchProgress progress;
  tune_case(replay, {}, progress);
  EXPECT_EQ(progress.evaluations(), 4);
  EXPECT_EQ(reasons_by_label(progress).size(), 2);
}

TEST(Simulate, StopsWhenEverythingIsTried) {
  const Simulation result = simulate(parse_landscape("x,time_ms\n1,failed\n2,3\n3,2\n", "f"),
                                     {.evaluations = 10, .seeds = 2});
  EXPECT_EQ(result.traces[0].size(), 3);
  EXPECT_EQ(result.of_optimum, 1);
}

TEST(Simulate, ASpaceThatIsNearlyDoneIsFinished) {
  EXPECT_EQ(simulate(flat(124, 2), {}).evaluations, 124);
  EXPECT_LT(simulate(flat(400, 2), {}).evaluations, 120);
}

TEST(Simulate, ChargesEachBuildToOneOfTheCompilers) {
  for (const size_t compilers : {1, 4}) {
    const Simulation result =
        simulate(flat(64, 10), {.mode = Mode::kExhaustive, .compilers = {compilers}});
    EXPECT_NEAR(result.seconds, 640.0 / static_cast<double>(compilers), 1);
  }
}

TEST(Simulate, ASlowBuildHoldsUpNoOtherCompiler) {
  Landscape landscape = flat(64, 1);
  for (size_t row = 7; row < 64; row += 16) landscape.builds_ms[row] = 20000;
  const Simulation result =
      simulate(landscape, {.mode = Mode::kExhaustive, .compilers = {4}, .seeds = 4});
  // All the work shared out, and one slow build that may come last.
  EXPECT_LT(result.seconds, (60 + 4 * 20) / 4 + 20);
}

TEST(Simulate, EveryModeSpendsItsBudget) {
  for (const Mode mode : {Mode::kRapid, Mode::kNormal, Mode::kExhaustive}) {
    const Simulation result = simulate(flat(400, 1), {.mode = mode, .budget_seconds = 150});
    EXPECT_THAT(result.seconds, ::testing::AllOf(::testing::Gt(140), ::testing::Le(150)));
    EXPECT_GT(result.evaluations, 135);
  }
}

TEST(Simulate, LearnsInAnExhaustiveSearchToo) {
  const Simulation result = simulate(
      with_builds(bowl(), 1), {.mode = Mode::kExhaustive, .budget_seconds = 100, .seeds = 4});
  EXPECT_GT(result.of_optimum, 0.95);
}

// Every launch is as short as the copy, except that one local size of the default's program is
// faster for its first samples.
class LuckyLaunch final : public Workload {
 public:
  explicit LuckyLaunch(int lucky_samples) : lucky_samples_(lucky_samples) {}

  SpeedBound speed_bound() const override { return SpeedBound::kCopy; }
  SpacePtr space() override {
    std::vector<LaunchConfig> candidates;
    for (int64_t program = 0; program < 40; ++program) {
      for (const size_t size : {32, 64})
        candidates.push_back({"k", {{"p", program}}, LocalSize{size, 1, 1}});
    }
    return std::make_shared<ListedSpace>(candidates);
  }
  std::vector<LaunchConfig> copies() override { return {{"copy"}}; }
  LaunchConfig default_candidate() override { return {"k", {{"p", 0}}, LocalSize{32, 1, 1}}; }
  size_t compilers() const override { return 8; }
  Trial build(const LaunchConfig& /*config*/) override {
    ++builds;
    clock_.advance(0.1);
    return {};
  }
  Trial time(const LaunchConfig& config, int launches, Clock /*clock*/) override {
    const bool is_lucky =
        config == LaunchConfig{"k", {{"p", 0}}, LocalSize{64, 1, 1}} && lucky_samples_-- > 0;
    clock_.advance(5e-6 * launches);
    return {.ns = is_lucky ? 4000.0 : 5000.0};
  }
  Trial check(const LaunchConfig& /*config*/) override { return {.ns = 5000}; }

  int builds = 0;

 private:
  int lucky_samples_;
  SimulatedClock clock_;
};

TEST(Search, OnlyALastingGainOverTheCopyReopensIt) {
  const auto builds = [](int lucky_samples) {
    LuckyLaunch workload(lucky_samples);
    SearchProgress progress;
    tune_case(workload, {}, progress);
    return workload.builds;
  };
  EXPECT_EQ(builds(3), 1);
  EXPECT_GT(builds(1000000), 8);
}

TEST(Landscape, BuildTimesAreNoParameter) {
  const Landscape timed = parse_landscape("x,compile_ms,time_ms\n1,250.5,0.5\n4,9,failed\n", "f");
  EXPECT_THAT(timed.builds_ms, ElementsAre(250.5, 9));
  EXPECT_EQ(timed.candidates[0].params, (Params{{"x", 1}}));
  EXPECT_EQ(parse_landscape(format_landscape(timed), "f").builds_ms, timed.builds_ms);
  for (const char* cell : {"-1", "nan", "slow"}) {
    EXPECT_THAT(error_of([&] {
                  parse_landscape(fmt::format("x,compile_ms,time_ms\n1,{},2\n", cell), "f");
                }),
                ::testing::AllOf(HasSubstr("f: line 2"), HasSubstr("compile_ms")));
  }
}

TEST(Landscape, ReadsTheSameHoweverItWasSaved) {
  const Landscape clean = parse_landscape("x,y,time_ms\n1,2,0.5\n4,8,failed\n", "f");
  EXPECT_THAT(clean.times_ms, ElementsAre(0.5, std::nullopt));
  for (const char* text : {"\xEF\xBB\xBFx,y,time_ms\r\n1,2,0.5\r\n4,8,FAILED\r\n\r\n",
                           "Title\n\nx;y;time_ms\n1;2;0,5\n4;8;failed",
                           "\"x\", \"y\", \"time_ms\",\n1.0, 2, 5e-1,\n4, 8, failed,\n"}) {
    const Landscape saved = parse_landscape(checked_text(text, "f"), "f");
    EXPECT_EQ(saved.candidates, clean.candidates) << text;
    EXPECT_EQ(saved.times_ms, clean.times_ms);
  }
  EXPECT_EQ(parse_landscape(format_landscape(clean), "f").times_ms, clean.times_ms);
  for (const char* row : {"1,0", "1,nan", "1,fast", "1,2,3"}) {
    EXPECT_THAT(error_of([&] { parse_landscape(fmt::format("x,time_ms\n{}\n", row), "f"); }),
                HasSubstr("f: line 2"));
  }
}

TEST(Property, ADamagedLandscapeIsRefusedOrSearched) {
  Random random(1);
  int accepted = 0;
  for (int i = 0; i < effort(1000); ++i) {
    const std::string text =
        mutated("a,b,time_ms\n1,2,0.5\n4,8,failed\n4,2,1.5\n1,8,2\n2,2,3\n8,8,4\n", random);
    Landscape landscape;
    if (error_of([&] { landscape = parse_landscape(text, "f"); }) != "no error") continue;
    ++accepted;
    EXPECT_EQ(simulate(landscape, {.evaluations = 10}).of_optimum, 1) << text;
  }
  EXPECT_GT(accepted, effort(50));
}

TEST(Statistics, SpikesAndDriftDoNotMoveTheEstimates) {
  EXPECT_DOUBLE_EQ(trimmed_mean({9, 10, 11, 10, 1000}).value, 31.0 / 3);
  EXPECT_EQ(trimmed_mean({1, 1000, 2}).value, 2);
  std::vector<double> series;
  std::mt19937_64 random(1);
  series.reserve(2000);
  for (int i = 0; i < 2000; ++i)
    series.push_back(0.001 * i + 0.1 * std::normal_distribution()(random));
  EXPECT_NEAR(noise_of(series), 0.1, 0.01);
}

}  // namespace
}  // namespace lwstune::testing
