// The check of a device's clock: on made-up times, and in the in-process tuner.
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "backends/opencl/runner/clock_check.h"
#include "base/files.h"
#include "lwstune/autotune.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/random_case.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;

struct Machine {
  double launch_ns = 5e3;
  double overhead_ns = 10e3;
  double item_ns = 0.1;      // of the probe
  double mean_delay_ns = 0;  // of a busy host
  double rate = 1;           // of the device's clock
  uint64_t tick_ns = 32;
};

struct Outcome {
  bool is_believed = true;
  int probes = 0;
};

// A first launch that includes a build, and then single launches and batches.
Outcome run(const Machine& machine, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto launch = [&](double ns, int launches, double build_ns = 0) {
    ns *= std::uniform_real_distribution(0.98, 1.02)(random);
    const double delay = machine.mean_delay_ns * std::exponential_distribution()(random);
    const double start = std::uniform_real_distribution(1e9, 2e9)(random);
    const auto at = [&](int done) {
      return static_cast<uint64_t>((start + done * ns) * machine.rate) / machine.tick_ns *
             machine.tick_ns;
    };
    return LaunchTimes{launches, build_ns + machine.overhead_ns + delay + launches * ns, at(0),
                       at(launches - 1), at(launches)};
  };
  ClockCheck check(false);
  Outcome outcome;
  for (int i = 0; i < 20 && outcome.is_believed; ++i) {
    outcome.is_believed =
        check.objection(launch(machine.launch_ns, i % 3 == 2 ? 32 : 1, i == 0 ? 1e9 : 0)).empty();
    if (!check.is_in_doubt()) continue;
    check.settle([&](size_t items) {
      ++outcome.probes;
      return launch(machine.launch_ns + machine.item_ns * static_cast<double>(items), 1);
    });
  }
  return outcome;
}

TEST(ClockCheck, BelievesAFastGpuWithoutAProbe) {
  for (int seed = 0; seed < 1000; ++seed) {
    const Outcome outcome = run({.tick_ns = 1}, seed);
    EXPECT_TRUE(outcome.is_believed && outcome.probes == 0) << seed;
  }
}

TEST(ClockCheck, BelievesATrueClockThatIsCoarseOrBehindASlowDriverOrABusyHost) {
  for (const Machine& machine :
       {Machine{.tick_ns = 1024}, Machine{.overhead_ns = 2e6}, Machine{.overhead_ns = 50e6},
        Machine{.mean_delay_ns = 5e6}, Machine{.item_ns = 300, .mean_delay_ns = 5e6}}) {
    for (int seed = 0; seed < 1000; ++seed) EXPECT_TRUE(run(machine, seed).is_believed) << seed;
  }
}

TEST(ClockCheck, RefusesAClockOfTheWrongRate) {
  for (const double rate : {0.001, 0.024, 0.1, 2.0, 41.7}) {
    for (int seed = 0; seed < 100; ++seed) {
      EXPECT_FALSE(
          run({.launch_ns = 50e3, .item_ns = 10, .rate = rate, .tick_ns = 1}, seed).is_believed)
          << rate;
    }
  }
}

TEST(Autotuner, TimesByTheHostIfTheDevicesClockIsFalse) {
  setenv("LWSTUNE_FAKE", R"({"clock": "constant", "group_limit": 48})", 1);
  setenv("OCL_ICD_VENDORS",
         std::filesystem::absolute("tests/fake_driver/libfake_opencl.so").c_str(), 1);
  const ClFixture cl;
  Problem problem = parse_problem(fields_of("op=flatten shape=1x1x1x4096 dtype=u8"));
  ClOp op;
  require(op.configure(cl.context, problem.op, problem.in, problem.out));
  EXPECT_EQ(op.launch_config().lws, (LocalSize{48, 1, 1}));

  const std::string path = written("clock.json", "");
  Autotuner tuner;
  require(tuner.open(path));
  require(
      tuner.configure(op, cl.context, problem.op, problem.in, problem.out, Autotuner::Seconds(1)));
  require(tuner.save());
  EXPECT_THAT(read_file(path, 1 << 20), ::testing::ContainsRegex(R"("clock": ?"host")"));
}

}  // namespace
}  // namespace lwstune::testing
