#include "workloads/check/stress_test.h"

#include <algorithm>
#include <array>

#include "base/stopwatch.h"

namespace lwstune::internal {
namespace {

constexpr std::byte kZero{0};
// In every type: NaN or all ones, a large number, and a large negative one.
constexpr std::byte kOnes{0xff};
constexpr std::byte kHigh{0x7b};
constexpr std::byte kLow{0xfb};
// The last leaves the outputs as the launch before it did, which is how launches are timed.
constexpr std::array<Background, 4> kBackgrounds{{{kOnes, kHigh, kOnes},
                                                  {kHigh, kLow, kHigh},
                                                  {kLow, kZero, kLow},
                                                  {kZero, std::nullopt, kZero}}};
// On a CPU one thread ends a short launch before the others have woken, unless launches follow each
// other closely. So races show in bursts.
constexpr double kMostBurstLaunches = 128;
constexpr double kMostBurstSeconds = 0.05;
constexpr int kBurstsInARound = 2;
// What fails this many times in a row does not fail by chance.
constexpr int kConfirmations = 4;

int failures_on(OutputCheck& outputs, const BufferLaunch& launch, const Background& background) {
  int failures = 0;
  for (int i = 0; i < kConfirmations; ++i)
    failures += outputs.check_again(launch, background).trial.ok() ? 0 : 1;
  return failures;
}

// Tries each part of the background alone, to tell the user where to look.
Trial explained(Trial failure, OutputCheck& outputs, const BufferLaunch& launch,
                const Background& background) {
  if (failure.fault != Fault::kWrong && failure.fault != Fault::kNoOutput) return failure;
  const std::string evidence = failure.detail.empty() ? "" : ": " + failure.detail;
  if (failures_on(outputs, launch, {.local = kZero}) == 0) {
    const std::array<std::pair<Background, const char*>, 3> suspects{
        {{{.guard = background.guard, .local = kZero}, "it reads outside a buffer"},
         {{.fill = background.fill, .local = kZero},
          "it depends on what an output or scratch held before"},
         {{.local = background.local}, "it reads local memory that it has not written"}}};
    for (const auto& [alone, cause] : suspects) {
      // A CPU's driver may give a launch to threads that the one before did not reach.
      if (failures_on(outputs, launch, alone) >= kConfirmations - 1)
        return {Fault::kWrong, cause + evidence};
    }
  }
  return {Fault::kUnstable, failure.detail};
}

Trial check_on_each_background(OutputCheck& outputs, const BufferLaunch& launch, bool with_guards,
                               const Deadline& deadline) {
  for (const Background& background : kBackgrounds) {
    if (deadline.passed()) break;
    Trial trial = outputs.check_again(launch, background).trial;
    if (trial.ok() && with_guards) trial = outputs.buffers().guards_written();
    if (!trial.ok()) return explained(std::move(trial), outputs, launch, background);
  }
  return {};
}

}  // namespace

Trial stress_test(OutputCheck& outputs, const BufferLaunch& launch, double seconds) {
  const Deadline deadline(seconds);
  BufferSet& buffers = outputs.buffers();
  buffers.reset(launch);
  const Stopwatch watch;
  Trial trial = check_on_each_background(outputs, launch, true, {});
  const double launch_seconds = watch.seconds() / kBackgrounds.size();
  const int burst =
      static_cast<int>(std::min(kMostBurstSeconds / launch_seconds, kMostBurstLaunches));
  while (trial.ok() && !deadline.passed()) {
    for (int i = 0; i < kBurstsInARound && trial.ok() && !deadline.passed(); ++i)
      trial = outputs.check_burst(launch, burst).trial;
    if (!trial.ok()) trial.fault = Fault::kUnstable;
    if (trial.ok()) trial = check_on_each_background(outputs, launch, false, deadline);
  }
  if (Trial stray = buffers.stray_writes(); !stray.ok()) trial = std::move(stray);
  buffers.set_background(launch, {});
  return trial;
}

ErrorCause cause_of_error(OutputCheck& outputs, const BufferLaunch& launch,
                          const OutputCheck::Verdict& wrong) {
  if (!wrong.errs_like(outputs.check_again(launch, {}))) return ErrorCause::kChance;
  const bool is_alike = wrong.errs_like(outputs.check_again(launch, kBackgrounds.front()));
  outputs.buffers().set_background(launch, {});
  return is_alike ? ErrorCause::kInputs : ErrorCause::kBackground;
}

}  // namespace lwstune::internal
