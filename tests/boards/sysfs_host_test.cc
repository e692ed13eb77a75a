// What depends on a sysfs tree that changes during a run. tests/cli/host_test.py has the rest.
#include "boards/host/sysfs_host.h"

#include <gmock/gmock.h>

#include "base/stopwatch.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using internal::SysfsHost;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void set_zone(int number, const std::string& type, int millidegrees) {
  const std::string folder = "sys/class/thermal/thermal_zone" + std::to_string(number);
  written(folder + "/type", type + "\n");
  written(folder + "/temp", std::to_string(millidegrees) + "\n");
}

SysfsHost host_with_limit(double celsius) { return SysfsHost({"all", celsius, scratch("sys")}); }

// Each look at the sensors takes a simulated minute, and `each_minute` comes before it.
std::vector<std::string> cool_down(SysfsHost& host, const std::function<void(int)>& each_minute) {
  internal::SimulatedClock clock;
  std::vector<std::string> said;
  int minute = 0;
  host.cool_down([&](const std::string& text) { said.push_back(text); },
                 [&] {
                   clock.advance(60);
                   each_minute(++minute);
                   return minute > 20;
                 });
  return said;
}

TEST(Firmware, WhatHasOccurredCountsOnceAndOnlyIfItIsNew) {
  const std::string file = "sys/devices/platform/soc/soc:firmware/get_throttled";
  written(file, "50000\n");
  SysfsHost host = host_with_limit(0);
  // The kernel clears the upper flags from time to time, after which they can be set anew.
  for (const auto& [flags, expected] : {std::pair{"50000", false},
                                        {"d0000", true},
                                        {"d0000", false},
                                        {"", false},
                                        {"d0000", false},
                                        {"d0008", true},
                                        {"d0008", true},
                                        {"0", false},
                                        {"40000", true},
                                        {"100", false}}) {
    written(file, flags);
    EXPECT_EQ(host.throttled(), expected) << flags;
  }
}

TEST(Devfreq, ALimitThatFallsIsThrottlingButAClockThatFallsIsNot) {
  const std::string gpu = "sys/class/devfreq/fb000000.gpu";
  written(gpu + "/max_freq", "800000000\n");
  written(gpu + "/cur_freq", "800000000\n");
  SysfsHost host = host_with_limit(0);
  written(gpu + "/cur_freq", "300000000\n");
  EXPECT_FALSE(host.throttled());
  written(gpu + "/max_freq", "600000000\n");
  EXPECT_TRUE(host.throttled());
  written(gpu + "/max_freq", "800000000\n");
  EXPECT_FALSE(host.throttled());
}

TEST(Sensors, OneThatNeverChangesIsWaitedOnOnceAndHidesNoOther) {
  set_zone(0, "cpu-thermal", 70000);
  set_zone(1, "charger", 85000);
  SysfsHost host = host_with_limit(60);
  EXPECT_THAT(
      cool_down(host, [](int minute) { set_zone(0, "cpu-thermal", 70000 - 2500 * minute); }),
      ElementsAre(HasSubstr("85.0 C"), HasSubstr("never changes: charger")));
  EXPECT_EQ(host.temperature(), 60);
  EXPECT_FALSE(host.throttled());
  set_zone(1, "charger", 86000);
  EXPECT_EQ(host.temperature(), 86);
}

TEST(Sensors, OneThatStaysHotIsBelievedIfItMovesOrIsTheProcessors) {
  for (const bool is_processor : {true, false}) {
    const std::string type = is_processor ? "gpu-thermal" : "charger";
    set_zone(0, "cpu-thermal", 45000);
    set_zone(1, type, 85000);
    SysfsHost host = host_with_limit(60);
    const auto wobble = [&](int minute) {
      set_zone(1, type, is_processor ? 85000 : 85000 + 100 * (minute % 2));
    };
    EXPECT_THAT(cool_down(host, wobble), ElementsAre(HasSubstr("waiting"), HasSubstr("flagged")));
    EXPECT_TRUE(host.throttled());
  }
}

}  // namespace
}  // namespace lwstune::testing
