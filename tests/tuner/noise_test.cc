// The whole tuning of one case, on the fake driver, through the real loader. Its times and
// the host's are scripted, so nothing here depends on this machine's speed.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/fake_driver/script.h"
#include "tests/support/random_case.h"
#include "tests/support/scratch.h"
#include "tests/support/scripted_host.h"
#include "tuner/case/tune_case.h"
#include "workloads/op/op_case.h"
#include "workloads/target.h"

namespace lwstune::testing {
namespace {

using namespace internal;

constexpr int kBytes = 4096;

constexpr HostCosts kWarmCache{.build_seconds = 2e-5, .check_seconds = 2e-5, .call_seconds = 1e-5};
constexpr HostCosts kColdCache{.build_seconds = 0.1, .check_seconds = 1e-4, .call_seconds = 3e-5};
constexpr HostCosts kBoard{.build_seconds = 1, .check_seconds = 0.02, .call_seconds = 5e-4};

std::string key_of(const LaunchConfig& config) {
  return fmt::format("{} VEC={} ITEMS={} lws={} bytes={}", config.variant,
                     config.params.contains("vec") ? config.params.at("vec") : 16,
                     config.params.at("items"), config.lws.value_or(LocalSize{})[0], kBytes);
}

struct Tuned {
  Entry entry;
  LaunchConfig fallback;
  double over_best;  // the winner's true time over the best true time
};

Tuned tune_on(HostCosts costs, const Json& script, Mode mode, uint64_t seed,
              std::vector<LaunchConfig> hints = {}) {
  setenv("LWSTUNE_FAKE", script.dump().c_str(), 1);
  setenv("OCL_ICD_VENDORS",
         std::filesystem::absolute("tests/fake_driver/libfake_opencl.so").c_str(), 1);
  Target target(choose_device("Fake").devices.front(), {});
  const auto workload =
      target.open(OpCase(fields_of(fmt::format("op=flatten shape=1x1x1x{} dtype=u8", kBytes)), ""));
  ScriptedHost host(*workload, costs);
  SearchProgress progress;
  const CaseResult result =
      tune_case(host, {.mode = mode, .start = {std::move(hints), seed}}, progress);
  const Entry entry = result.entry.value_or(Entry{});

  const fake::Script truth = fake::Script::from_environment();
  double best = INFINITY;
  const SpacePtr space = workload->space();
  space->for_each([&](const Point& point) {
    const LaunchConfig config = space->config_of(point);
    if (config.lws.value_or(LocalSize{})[0] <= 256)
      best = std::min(best, truth.true_ns(key_of(config)));
    return true;
  });
  return {entry, workload->default_candidate(), truth.true_ns(key_of(entry.config)) / best};
}

// The seeds take turns on the hosts.
Tuned tune(const Json& script, Mode mode, uint64_t seed, std::vector<LaunchConfig> hints = {}) {
  const std::array hosts{kWarmCache, kColdCache, kBoard};
  return tune_on(hosts[seed % hosts.size()], script, mode, seed, std::move(hints));
}

// One hill, whose top is two programs away from the default.
Json with_hill(Json script, int seed) {
  script.update({{"seed", seed}, {"ns", 400000}});
  for (const int items : {1, 2, 4, 8}) {
    for (const int lws : {32, 64, 96, 128, 192, 256}) {
      const double slower = (1 + 0.12 * std::abs(std::log2(items / 4.0))) *
                            (1 + 0.12 * std::abs(std::log2(lws / 64.0)));
      script["rules"].push_back(
          {{"when", {"direct", fmt::format("ITEMS={}", items), fmt::format("lws={}", lws)}},
           {"ns", 200000 * slower}});
    }
  }
  return script;
}

// A few good candidates, 4% apart, among many that are up to twice as slow.
Json with_landscape(Json script, int seed) {
  script.update({{"seed", seed}, {"landscape", seed}, {"ns", 220000}, {"spread", 0.8}});
  Random random(seed);
  for (const int ns : {200000, 208000, 216000}) {
    script["rules"].push_back({{"when",
                                {"direct", fmt::format("VEC={}", random.pick<int>({4, 8, 16})),
                                 fmt::format("ITEMS={}", random.pick<int>({1, 2, 4})),
                                 fmt::format("lws={}", random.pick<int>({32, 64}))}},
                               {"ns", ns}});
  }
  return script;
}

TEST(Noise, AFlatLandscapeKeepsTheDefault) {
  int kept = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Tuned tuned =
        tune({{"seed", seed}, {"ns", 200000}, {"noise", 0.05}}, Mode::kNormal, seed);
    kept += tuned.entry.config == tuned.fallback ? 1 : 0;
  }
  RecordProperty("kept", kept);
  EXPECT_GE(kept, 95);
}

TEST(Noise, TheBestIsFoundThroughNoiseAndSpikes) {
  int found = 0;
  int drifted = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Tuned tuned =
        tune(with_landscape({{"noise", 0.1}, {"spikes", 0.05}}, seed), Mode::kExhaustive, seed);
    found += tuned.over_best <= 1.03 ? 1 : 0;
    drifted += tuned.entry.drift > 0 ? 1 : 0;
  }
  RecordProperty("found", found);
  EXPECT_GE(found, 95);
  EXPECT_LE(drifted, 10);
}

TEST(Noise, TheBestIsFoundWhileTheClockRampsAndDrops) {
  int found = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Tuned tuned =
        tune(with_landscape({{"noise", 0.02}, {"ramp", 300}, {"drop_at", 400 + 8 * seed}}, seed),
             Mode::kExhaustive, seed);
    found += tuned.over_best <= 1.03 ? 1 : 0;
    EXPECT_GT(tuned.entry.drift, 0.3) << seed;
  }
  RecordProperty("found", found);
  EXPECT_GE(found, 95);
}

TEST(Noise, ABudgetedSearchFindsTheBestOfASmoothLandscape) {
  for (const Json& trouble : {Json{{"noise", 0.1}, {"spikes", 0.05}},
                              Json{{"noise", 0.02}, {"ramp", 200}, {"drop_at", 350}}}) {
    int found = 0;
    for (int seed = 0; seed < 100; ++seed) {
      found += tune(with_hill(trouble, seed), Mode::kNormal, seed).over_best <= 1.03 ? 1 : 0;
    }
    RecordProperty(trouble.contains("ramp") ? "under_drift" : "through_spikes", found);
    EXPECT_GE(found, 95) << trouble;
  }
}

TEST(Noise, TheReportedGainIsNotFlatteredByTheSearch) {
  double error = 0;
  for (int seed = 0; seed < 20; ++seed) {
    const Json fast = {{"when", {"gather"}}, {"ns", 200000}};
    const Entry entry = tune({{"seed", seed}, {"ns", 300000}, {"noise", 0.1}, {"rules", {fast}}},
                             Mode::kNormal, seed)
                            .entry;
    error += (entry.default_time_ns / entry.time_ns / 1.5 - 1) / 20;
  }
  EXPECT_NEAR(error, 0, 0.01);
}

TEST(Search, ASeedHasOneOutcome) {
  const auto outcome = [] {
    const Entry entry = tune_on(kColdCache, {{"noise", 0.05}}, Mode::kNormal, 1).entry;
    return std::tuple(entry.config, entry.evaluated, entry.samples, entry.time_ns);
  };
  EXPECT_EQ(outcome(), outcome());
}

TEST(Search, ClimbsThroughProgramsThatAreSlowToBuild) {
  Json script{{"ns", 400000}, {"noise", 0.02}};
  for (const int items : {1, 2, 4, 8}) {
    for (const int vec : {4, 8, 16}) {
      const double steps = std::log2(8.0 / items) + (vec == 8 ? 0 : 1);
      script["rules"].push_back(
          {{"when", {"direct", fmt::format("ITEMS={}", items), fmt::format("VEC={}", vec)}},
           {"ns", 200000 * (1 + 0.1 * steps)}});
    }
  }
  for (int seed = 0; seed < 20; ++seed) {
    script["seed"] = seed;
    EXPECT_EQ(tune_on(kColdCache, script, Mode::kNormal, seed).over_best, 1) << seed;
  }
}

TEST(Search, GivesAVerySlowCandidateAtMostTwoLaunches) {
  for (const Mode mode : {Mode::kNormal, Mode::kExhaustive}) {
    const std::string log = written("log", "");
    tune({{"log", log}, {"rules", {{{"when", {"gather"}}, {"ns", 500000}}}}}, mode, 0);
    std::map<std::string, int> launches;
    std::ifstream lines(log);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("launch gather")) ++launches[line];
    }
    EXPECT_THAT(launches,
                ::testing::AllOf(::testing::Not(::testing::IsEmpty()),
                                 ::testing::Each(::testing::Pair(::testing::_, ::testing::Le(2)))));
  }
}

TEST(Search, StartsFromTheWinnersOfSimilarCases) {
  const LaunchConfig needle{"direct", {{"vec", 4}, {"items", 8}}, LocalSize{96, 1, 1}};
  const Json script = {{"rules", {{{"when", {key_of(needle)}}, {"ns", 50000}}}}};
  for (int seed = 0; seed < 5; ++seed) {
    const Entry entry = tune(script, Mode::kRapid, seed, {{"nonesuch"}, needle}).entry;
    EXPECT_EQ(entry.config, needle);
    EXPECT_LT(entry.evaluated, entry.candidates / 3);
  }
}

}  // namespace
}  // namespace lwstune::testing
