// The search of many sizes at once, on made-up times and a simulated clock.
#include <gmock/gmock.h>

#include <cmath>

#include "base/error.h"
#include "formats/landscape/landscape.h"
#include "tuner/simulate/simulate_family.h"

namespace lwstune::testing {
namespace {

using namespace internal;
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
  return simulate_family(tiled(sizes), sizes, options);
}

TEST(Family, FewerBuildsThanSettingsServeEverySize) {
  for (const size_t compilers : {1, 6}) {
    const double budget = 180.0 / static_cast<double>(compilers);
    const FamilySimulation result =
        tune(12, {.compilers = compilers, .budget_seconds = budget, .seeds = 8});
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
  const FamilySimulation few = tune(3, {.compilers = 4});
  const FamilySimulation many = tune(30, {.compilers = 4});
  EXPECT_GT(few.of_optimum, 0.97);
  EXPECT_GT(many.of_optimum, 0.97);
  EXPECT_LE(many.builds, 2 * few.builds);
}

TEST(Family, ALongSearchBuildsNoSettingTwice) {
  const FamilySimulation result = tune(2, {.compilers = 16, .budget_seconds = 3600});
  EXPECT_EQ(result.builds, 512);
  EXPECT_EQ(result.of_optimum, 1);
}

TEST(Family, ASmallSpaceIsBuiltOnceAndEachSizeGetsItsBest) {
  const Landscape landscape = parse_landscape(
      "N,T,Time (us),compile_ms\n1,1,40,1000\n1,2,10,1000\n1,4,failed,1000\n"
      "2,1,40,1000\n2,2,30,1000\n2,4,20,1000\n2,8,10,1000\n3,16,1,1000\n",
      "f.csv");
  EXPECT_EQ(landscape.times_ms[0], 0.04);
  const FamilySimulation result = simulate_family(landscape, {{{"N", 1}}, {{"N", 2}}}, {});
  EXPECT_EQ(result.of_optimum, 1);
  EXPECT_DOUBLE_EQ(result.default_of_optimum, 0.25);
  EXPECT_EQ(result.builds, 4);
}

TEST(Family, ASizeThatWasNotRecordedIsNamed) {
  const Landscape landscape = parse_landscape("N,T,time_ms\n1,1,4\n2,1,failed\n", "f.csv");
  const auto with = [&](const Params& size) {
    return [&landscape, size] { simulate_family(landscape, {size}, {}); };
  };
  EXPECT_THAT(with({{"N", 2}}), ThrowsMessage<Error>(HasSubstr("N=2")));
  EXPECT_THAT(with({{"N", 3}}), ThrowsMessage<Error>(HasSubstr("N=3")));
  EXPECT_THAT(with({{"M", 1}}), ThrowsMessage<Error>(HasSubstr("no column for the size 'M'")));
}

}  // namespace
}  // namespace lwstune::testing
