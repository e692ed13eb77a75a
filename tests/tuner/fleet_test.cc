// Searches that start from other devices, or that several boards share.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <random>

#include "runtime/database/document.h"
#include "tests/tuner/landscapes.h"
#include "tuner/case/warm_start.h"
#include "tuner/simulate/simulate.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::Field;

// The bowl on another device, whose time is `time_of` this one's and a little scatter.
Landscape elsewhere(double (*time_of)(double), uint64_t seed) {
  Landscape landscape = bowl();
  std::mt19937_64 random(seed);
  for (std::optional<double>& time : landscape.times_ms) {
    if (time) time = time_of(*time) * (1 + static_cast<double>(random() % 100) / 1000);
  }
  return landscape;
}
double alike(double ms) { return 7 * ms; }
double opposite(double ms) { return 1 / ms; }

TEST(Simulate, StartsFromTheDevicesThatResembleThisOne) {
  const SimulationOptions few{.evaluations = 12, .seeds = 4};
  EXPECT_LT(simulate(bowl(), few).of_optimum, 0.8);
  const std::vector<Landscape> before{elsewhere(opposite, 1), elsewhere(alike, 2)};
  EXPECT_GT(simulate(bowl(), few, before).of_optimum, 0.9);
}

TEST(Simulate, RecoversFromDevicesThatAllMislead) {
  const std::vector<Landscape> before{elsewhere(opposite, 1), elsewhere(opposite, 2)};
  EXPECT_GT(simulate(bowl(), {.evaluations = 100, .seeds = 4}, before).of_optimum, 0.95);
}

TEST(WarmStart, AnOpStartsFromThePublishedResultsOfItsBackEnd) {
  const auto hints_on = [](const char* backend) {
    return warm_start_for(empty_document(), {backend, "New", "Nobody", "1", 4},
                          {"flatten_qasymm8_7_7_512_25088_2048"}, {})
        .hints;
  };
  EXPECT_THAT(hints_on("opencl"), ElementsAre(Field(&LaunchConfig::variant, "gather")));
  EXPECT_THAT(hints_on("cpu"), ElementsAre(Field(&LaunchConfig::variant, "runs")));
}

TEST(Simulate, BoardsShareTheBuilds) {
  const auto seconds_on = [](size_t boards) {
    return simulate(flat(64, 10), {.mode = Mode::kExhaustive, .compilers = {1, boards}}).seconds;
  };
  EXPECT_NEAR(seconds_on(1) / seconds_on(4), 4, 0.1);
}

TEST(Simulate, BoardsShareLongLaunchesToo) {
  Landscape landscape = with_builds(bowl(), 0.5);
  for (std::optional<double>& ms : landscape.times_ms) {
    if (ms) *ms *= 200;
  }
  const Simulation one = simulate(landscape, {.seeds = 2});
  const Simulation many = simulate(landscape, {.compilers = {1, 16}, .seeds = 2});
  EXPECT_EQ(many.of_optimum, 1);
  EXPECT_GT(one.seconds / many.seconds, 4);
}

}  // namespace
}  // namespace lwstune::testing
