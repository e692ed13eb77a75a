#include "workloads/check/stress_test.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/stopwatch.h"

namespace lwstune::internal::inline workloads {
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
constexpr int kPicksInARound = 16;
// Noise does not make one side this much faster in so many pairs.
constexpr double kSuspectTimeRatio = 0.85;
constexpr int kTimedPairs = 24;
// On a shared device, some launches are held up.
constexpr int kMostDisturbedPairs = 3;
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
        {{{.guard = background.guard, .local = kZero, .guard_like = background.guard_like},
          "it reads outside a buffer"},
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

// Outputs are not restored between timed launches, so a kernel must not gain from what it finds
// there. Both sides are written from the host, so that they find the caches alike.
bool gains_from_last_output(BufferSet& buffers, const BufferLaunch& launch) {
  std::map<size_t, std::vector<std::byte>> last;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].written && !buffers[i].restored) last[i] = buffers.contents(i);
  }
  const auto put_last = [&](size_t index, std::span<std::byte> contents) {
    if (last.contains(index)) std::ranges::copy(last[index], contents.begin());
  };
  if (last.empty()) return false;
  for (int pair = 0, without_gain = 0; pair < kTimedPairs; ++pair) {
    const double fresh_ns = buffers.run(launch, [](size_t, std::span<std::byte>) {});
    if (buffers.run(launch, put_last) >= kSuspectTimeRatio * fresh_ns) ++without_gain;
    if (without_gain > kMostDisturbedPairs) return false;
  }
  return true;
}

class StressTest {
 public:
  StressTest(OutputCheck& outputs, const BufferLaunch& launch, double seconds)
      : outputs_(outputs), buffers_(outputs.buffers()), launch_(launch), deadline_(seconds) {}

  Trial run() {
    buffers_.reset(launch_);
    const Stopwatch watch;
    Trial trial = check_each_background(true);
    const double launch_seconds = watch.seconds() / kBackgrounds.size();
    const int burst =
        static_cast<int>(std::min(kMostBurstSeconds / launch_seconds, kMostBurstLaunches));
    if (trial.ok()) trial = check_state_of_outputs();
    if (trial.ok()) trial = check_with_data_in_guards();
    while (trial.ok() && !deadline_.passed()) {
      for (int i = 0; i < kBurstsInARound && trial.ok() && !deadline_.passed(); ++i)
        trial = check_burst(burst);
      if (trial.ok() && !deadline_.passed()) trial = check_each_background(false);
      if (trial.ok()) trial = check_with_data_in_guards();
    }
    if (Trial stray = buffers_.stray_writes(); !stray.ok()) trial = std::move(stray);
    buffers_.set_background(launch_, {});
    return trial;
  }

 private:
  Trial check_on(const Background& background) {
    Trial trial = outputs_.check_again(launch_, background).trial;
    return trial.ok() ? trial : explained(std::move(trial), outputs_, launch_, background);
  }

  Trial check_each_background(bool is_first) {
    for (size_t i = 0; i < kBackgrounds.size(); ++i) {
      Trial trial = check_on(kBackgrounds[i]);
      times_[i] = trial.ns;
      if (trial.ok() && is_first) trial = buffers_.guards_written();
      if (!trial.ok()) return trial;
    }
    return {};
  }

  Trial check_state_of_outputs() {
    const double on_a_fill = *std::min_element(times_.begin(), times_.end() - 1);
    if (times_.back() >= kSuspectTimeRatio * on_a_fill ||
        !gains_from_last_output(buffers_, launch_))
      return {};
    return {Fault::kWrong,
            "it does less work when an output holds its last result; if that is meant, make the "
            "buffer inout"};
  }

  // No byte that is repeated equals a label or a flag, which a read outside may be compared with.
  Trial check_with_data_in_guards() {
    Trial trial;
    for (int i = 0; i < kPicksInARound && trial.ok() && (picks_ == 0 || !deadline_.passed()); ++i)
      trial = check_on({.guard_like = picks_++});
    return trial;
  }

  Trial check_burst(int launches) {
    OutputCheck::Verdict verdict = outputs_.check_burst(launch_, launches);
    if (!verdict.trial.ok() && !verdict.looks_like_rounding())
      verdict.trial.fault = Fault::kUnstable;
    return verdict.trial;
  }

  OutputCheck& outputs_;
  BufferSet& buffers_;
  const BufferLaunch& launch_;
  Deadline deadline_;
  std::array<double, kBackgrounds.size()> times_{};
  int picks_ = 0;
};

}  // namespace

Trial stress_test(OutputCheck& outputs, const BufferLaunch& launch, double seconds) {
  return StressTest(outputs, launch, seconds).run();
}

ErrorCause cause_of_error(OutputCheck& outputs, const BufferLaunch& launch,
                          const OutputCheck::Verdict& wrong) {
  if (!wrong.errs_like(outputs.check_again(launch, {}))) return ErrorCause::kChance;
  const bool is_alike = wrong.errs_like(outputs.check_again(launch, kBackgrounds.front()));
  outputs.buffers().set_background(launch, {});
  return is_alike ? ErrorCause::kInputs : ErrorCause::kBackground;
}

}  // namespace lwstune::internal::inline workloads
