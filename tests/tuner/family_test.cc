// The search of many sizes at once, on made-up times and a simulated clock.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "base/error.h"
#include "base/numbers.h"
#include "formats/landscape/landscape.h"
#include "formats/suite/suite.h"
#include "tuner/case/probe.h"
#include "tuner/family/prospects.h"
#include "tuner/simulate/simulate_family.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr double kBuildSeconds = 2;

std::vector<Params> sizes_up_to_4096(int count) {
  std::vector<Params> sizes;
  sizes.reserve(count);
  for (int i = 0; i < count; ++i)
    sizes.push_back({{"N", i + std::llround(64 * std::pow(64.0, i / (count - 1.0)))}});
  return sizes;
}

std::vector<CasePtr> cases_at(const std::vector<Params>& sizes, Json fields = Json::object()) {
  fields["sizes"] = sizes;
  return parse_recorded_suite(compact_json({{"cases", {fields}}}), "suite.json");
}

// 512 settings. The best tile grows with the size, no tile may be larger, and a corner fails.
Landscape tiled(const std::vector<Params>& sizes) {
  Landscape landscape;
  for (const Params& size : sizes) {
    const int64_t n = size.at("N");
    for (int64_t i = 0; i < 512; ++i) {
      const int64_t tile = int64_t{2} << (i % 8);
      const int64_t a = i / 8 % 8;
      const int64_t b = i / 64;
      if (tile > n) continue;
      const double misfit =
          std::abs(std::log2(static_cast<double>(16 * tile) / static_cast<double>(n))) +
          static_cast<double>(std::abs(a - 5) + std::abs(b - 2));
      landscape.candidates.push_back({"", {{"N", n}, {"tile", tile}, {"a", a}, {"b", b}}});
      landscape.times_ms.push_back(a + b > 11 ? std::nullopt : std::optional(0.1 + 0.02 * misfit));
      landscape.builds_ms.push_back(1e3 * kBuildSeconds);
    }
  }
  return landscape;
}

FamilySimulation tune(int count, const SimulationOptions& options) {
  const std::vector<Params> sizes = sizes_up_to_4096(count);
  return simulate_family(tiled(sizes), cases_at(sizes), options);
}

TEST(Family, FewerBuildsThanSettingsServeEverySize) {
  for (const size_t compilers : {1, 6}) {
    const double budget = 180.0 / static_cast<double>(compilers);
    const FamilySimulation result = tune(
        12,
        {.compilers = {compilers}, .budget_seconds = budget, .seeds = compilers == 1 ? 8U : 32U});
    EXPECT_LT(result.default_of_optimum, 0.4);
    EXPECT_GT(result.of_optimum, 0.96) << compilers;
    EXPECT_LT(result.seconds, budget);
    EXPECT_LE(result.builds, 180 / kBuildSeconds);
  }
}

TEST(Family, ABudgetOfOneBuildLeavesNoSizeBehind) {
  const FamilySimulation result = tune(12, {.budget_seconds = 1.5 * kBuildSeconds});
  EXPECT_EQ(result.builds, 1);
  EXPECT_DOUBLE_EQ(result.of_optimum, result.default_of_optimum);
}

TEST(Family, TenTimesTheSizesNeedAtMostTwiceTheBuilds) {
  const FamilySimulation few = tune(3, {.compilers = {4}});
  const FamilySimulation many = tune(30, {.compilers = {4}});
  EXPECT_GT(few.of_optimum, 0.97);
  EXPECT_GT(many.of_optimum, 0.97);
  EXPECT_LE(many.builds, 2 * few.builds);
}

TEST(Family, ALongSearchBuildsNoSettingTwice) {
  const FamilySimulation result = tune(2, {.compilers = {16}, .budget_seconds = 3600});
  EXPECT_EQ(result.builds, 512);
  EXPECT_EQ(result.of_optimum, 1);
}

TEST(Family, ASmallSpaceIsBuiltOnceAndEachSizeGetsItsBest) {
  const Landscape landscape = parse_landscape(
      "N,T,Time (us),compile_ms\n1,1,40,1000\n1,2,10,1000\n1,4,failed,1000\n"
      "2,1,40,1000\n2,2,30,1000\n2,4,20,1000\n2,8,10,1000\n3,16,1,1000\n",
      "f.csv");
  EXPECT_EQ(landscape.times_ms[0], 0.04);
  const FamilySimulation result =
      simulate_family(landscape, cases_at({{{"N", 1}}, {{"N", 2}}}), {});
  EXPECT_EQ(result.of_optimum, 1);
  EXPECT_DOUBLE_EQ(result.default_of_optimum, 0.25);
  EXPECT_EQ(result.builds, 4);
}

TEST(Family, ASizeThatWasNotRecordedIsNamed) {
  const Landscape landscape = parse_landscape("N,T,time_ms\n1,1,4\n2,1,failed\n", "f.csv");
  const auto with = [&](const Params& size) {
    return [&landscape, size] { simulate_family(landscape, cases_at({size}), {}); };
  };
  EXPECT_THAT(with({{"N", 2}}), ThrowsMessage<Error>(HasSubstr("N=2")));
  EXPECT_THAT(with({{"N", 3}}), ThrowsMessage<Error>(HasSubstr("N=3")));
  EXPECT_THAT(with({{"M", 1}}), ThrowsMessage<Error>(HasSubstr("no column for the size 'M'")));
}

// Only the host's clock works.
class FalseClock final : public Workload {
 public:
  explicit FalseClock(const IndexedLandscape& index) : index_(index) {}
  SpeedBound speed_bound() const override { return SpeedBound::kNone; }
  SpacePtr space() override { return index_.space(); }
  LaunchConfig default_candidate() override { return index_.default_candidate(); }
  size_t compilers() const override { return 0; }
  Trial time(const LaunchConfig& config, int /*launches*/, Clock clock) override {
    return clock == Clock::kHost ? index_.trial_of(config) : Trial{Fault::kBadClock};
  }
  Trial check(const LaunchConfig& /*config*/) override { return {}; }

 private:
  const IndexedLandscape& index_;
};

TEST(Family, ASizeIsVisitedByTheHostsClockWhereTheDevicesIsFalse) {
  const Landscape landscape = parse_landscape("T,time_ms\n1,4\n2,1\n", "f.csv");
  const IndexedLandscape index(landscape);
  FalseClock workload(index);
  SearchProgress search;
  EXPECT_TRUE(probe_case(workload, *index.space(), {}, landscape.candidates, search));
  EXPECT_NEAR(search.best_ratio(), 0.25, 1e-9);
}

TEST(Family, ALongLaunchIsSparedWhereTheNearestSizesShowThatItCannotWin) {
  const std::vector<LaunchConfig> settings{{"", {{"T", 1}}}, {"", {{"T", 2}}}, {"", {{"T", 3}}}};
  std::vector<FamilyMember> members{{{{"N", 8}}}, {{{"N", 16}}}, {{{"N", 32}}}};
  for (const size_t member : {0, 1}) {
    members[member].search.trials = {
        {settings[0], {.ratio = 1}}, {settings[1], {.ratio = 0.4}}, {settings[2], {.ratio = 0.3}}};
  }
  members[2].search.control_ns = 1e5;
  EXPECT_THAT(worth_timing(members, 2, settings),
              ElementsAre(settings[2], settings[1], settings[0]));
  members[2].search.control_ns = 1e8;
  EXPECT_THAT(worth_timing(members, 2, settings), ElementsAre(settings[2], settings[1]));
}

// T=1 is the best single build, and the best two are T=2 and T=3.
constexpr const char* kSpecialists =
    "N,T,time_ms\n1,1,1.2\n1,2,1\n1,3,9\n2,1,1.2\n2,2,9\n2,3,1\n3,1,1.2\n3,2,1\n3,3,9\n";

TEST(Family, FewBuildsAreChosenTogetherAndByWeight) {
  const Landscape landscape = parse_landscape(kSpecialists, "f.csv");
  const std::vector<Params> sizes{{{"N", 1}}, {{"N", 2}}, {{"N", 3}}};
  const auto winners = [&](size_t max_builds, const Json& fields) {
    std::vector<int64_t> found;
    for (const Update& update :
         simulate_family(landscape, cases_at(sizes, fields), {}, max_builds).updates)
      found.push_back(update.entry.value_or(Entry{}).config.params["T"]);
    return found;
  };
  EXPECT_THAT(winners(1, {}), ElementsAre(1, 1, 1));
  EXPECT_THAT(winners(2, {}), ElementsAre(2, 3, 2));
  // Though the default is far faster at the other sizes.
  EXPECT_THAT(winners(1, {{"weight", "N == 2 ? 100 : 1"}}), ElementsAre(3, 3, 3));
  EXPECT_THAT(winners(1, {{"weight", "N != 2"}}), ElementsAre(2, 2, 2));
}

// A group takes a tile's time whether it is full or not, and 32 run at once.
Landscape waves(const std::vector<Params>& sizes) {
  Landscape landscape;
  for (const Params& size : sizes) {
    for (const int64_t tile : {4, 8, 16, 32, 48, 64}) {
      for (const int64_t width : {1, 2, 4}) {
        const int64_t m = size.at("M");
        const int64_t n = size.at("N");
        if (n % width != 0) continue;
        const int64_t groups = ceil_div(m, tile) * ceil_div(n, tile);
        const double for_a_group =
            static_cast<double>(tile * tile + 200) * (1 + 0.5 / static_cast<double>(width));
        landscape.candidates.push_back({"", {{"M", m}, {"N", n}, {"T", tile}, {"V", width}}});
        landscape.times_ms.emplace_back(1e-5 * for_a_group *
                                        std::max(1.0, static_cast<double>(groups) / 32));
      }
    }
  }
  return landscape;
}

TEST(Family, ASelectorIsNearTheBestAtSizesThatItNeverSawAndAlwaysLegal) {
  std::mt19937_64 random(5);  // NOLINT(cert-msc51-cpp): the same sizes in every run
  std::vector<Params> sizes;
  const auto draw = [&] {
    return std::llround(8 * std::exp2(static_cast<double>(random() % 8000) / 1000));
  };
  while (sizes.size() < 200) sizes.push_back({{"M", draw()}, {"N", draw()}});
  const Json fields = Json::parse(R"({"covers": {"M": [8, 2048], "N": [8, 2048]},
      "params": {"T": [4, 8, 16, 32, 48, 64], "V": [1, 2, 4]}, "constraints": "N % V == 0",
      "global": ["ceil_div(M, T) * 4", "ceil_div(N, T) * 4"], "local": [4, 4]})");
  const FamilySimulation result =
      simulate_family(waves(sizes), cases_at({sizes.begin(), sizes.begin() + 50}, fields), {}, 12);
  EXPECT_GT(result.selected.sizes, 140);
  EXPECT_EQ(result.misses + result.failures, 0);
  EXPECT_LT(result.selected.default_share, 0.4);
  EXPECT_GT(result.selected.share, 0.93);
  EXPECT_LE(result.builds_in_use, 12);

  // No tuned size shows that the narrow builds are needed.
  for (size_t i = 0; i < 50; ++i) sizes[i]["N"] -= sizes[i]["N"] % 4;
  const FamilySimulation round =
      simulate_family(waves(sizes), cases_at({sizes.begin(), sizes.begin() + 50}, fields), {}, 12);
  EXPECT_EQ(round.misses + round.failures, 0);
  EXPECT_GT(round.selected.share, 0.9);
}

}  // namespace
}  // namespace lwstune::testing
