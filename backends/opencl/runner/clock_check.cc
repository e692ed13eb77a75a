#include "backends/opencl/runner/clock_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lwstune::internal::inline backends {
namespace {

// No device starts and ends a kernel within this.
constexpr uint64_t kShortestLaunchNs = 10;
// Room for two clocks whose rates differ, and for the tick of a coarse one.
constexpr double kMostShareOfHost = 1.25;
constexpr double kLongestTickNs = 20e3;
// A clock matches the host's once it accounts for this share of a wait. One that counts ticks of
// 24 MHz, or microseconds, never does.
constexpr double kLeastShareOfHost = 1.0 / 8;
// The first launch often includes a build, a single short one is mostly overhead, and a busy host
// delays any. No search or benchmark ends on fewer samples than this.
constexpr int kSamplesBeforeProbe = 10;

// The probe grows from microseconds on a CPU to milliseconds on the largest GPU.
constexpr size_t kLeastProbeItems = 64;
constexpr size_t kMostProbeItems = size_t{1} << 28;
constexpr size_t kProbeStep = 4;
constexpr int kProbeTries = 3;
// A wait is the probe's work, and not a busy host's delay, if the shortest of its tries is this
// long and has doubled with each of the last steps. Panfrost would end a launch of 500 ms.
constexpr double kConclusiveWaitNs = 25e6;
constexpr int kConclusiveSteps = 2;

}  // namespace

std::string ClockCheck::objection(const LaunchTimes& times) {
  if (verdict_ && !verdict_->empty()) return *verdict_;
  if (times.start == 0 || times.last_start < times.start || times.end <= times.last_start ||
      (!is_simulated_ && times.end - times.last_start < kShortestLaunchNs)) {
    return fmt::format("an event starts at {} and ends at {}", times.last_start, times.end);
  }
  if (is_simulated_) return "";
  const auto span = static_cast<double>(times.end - times.start);
  if (span > kMostShareOfHost * times.host_ns + kLongestTickNs) {
    return fmt::format("the device reports {:.0f} ns, but the host waited only {:.0f} ns", span,
                       times.host_ns);
  }
  // Not the span: a driver may know when a launch starts, and make up its length.
  const uint64_t duration = times.end - times.last_start;
  if (samples_ == 0) first_duration_ = duration;
  samples_ = std::min(samples_ + 1, kSamplesBeforeProbe);
  has_varied_ = has_varied_ || duration != first_duration_;
  has_matched_host_ = has_matched_host_ || static_cast<double>(duration) * times.launches >=
                                               kLeastShareOfHost * times.host_ns;
  return "";
}

bool ClockCheck::is_in_doubt() const {
  return !verdict_ && !is_proven() && samples_ >= kSamplesBeforeProbe;
}

void ClockCheck::settle(const Probe& probe) {
  verdict_.emplace();  // in case the probe throws
  verdict_ = find_fault(probe);
}

std::string ClockCheck::find_fault(const Probe& probe) {
  double previous_wait = INFINITY;
  int growing_steps = 0;
  for (size_t items = kLeastProbeItems; items <= kMostProbeItems; items *= kProbeStep) {
    LaunchTimes shortest{.host_ns = INFINITY};
    for (int i = 0; i < kProbeTries; ++i) {
      const LaunchTimes times = probe(items);
      if (std::string fault = objection(times); !fault.empty() || is_proven()) return fault;
      if (times.host_ns < shortest.host_ns) shortest = times;
    }
    growing_steps = shortest.host_ns >= 2 * previous_wait ? growing_steps + 1 : 0;
    previous_wait = shortest.host_ns;
    if (growing_steps >= kConclusiveSteps && shortest.host_ns >= kConclusiveWaitNs) {
      return fmt::format("the device reports {} ns for {} launch that kept the host for {:.0f} ns",
                         shortest.end - shortest.start, has_varied_ ? "a" : "every launch, even a",
                         shortest.host_ns);
    }
  }
  return "";
}

}  // namespace lwstune::internal::inline backends
