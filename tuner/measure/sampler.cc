#include "tuner/measure/sampler.h"

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"

namespace lwstune::internal::inline tuner {
namespace {

// The host queues each one, so a longer batch of very short launches would time the host.
constexpr double kMostLaunches = 32;
// Of device time. A GPU leaves its idle clock within it.
constexpr double kWarmUpNs = 4e6;
constexpr int kMostWarmUpRounds = 20;
// The device has then been busy with something else, such as emptying its caches.
constexpr double kMostWarmUpSeconds = 0.25;

}  // namespace

double Sampler::time(const LaunchConfig& config, int launches) {
  Trial trial = workload_.time(config, launches, clock_);
  if (!trial.ok()) throw CandidateFailed(config, std::move(trial));
  return trial.ns;
}

void Sampler::batch_for(double single_ns) {
  launches_ = static_cast<int>(std::min(std::ceil(kSampleNs / single_ns), kMostLaunches));
}

double Sampler::sample(const LaunchConfig& config) { return std::log(time(config, launches_)); }

double Sampler::warm_up(const LaunchConfig& config) {
  double single = single_ns(config);
  double busy_ns = single;
  const Deadline deadline(kMostWarmUpSeconds);
  for (int round = 0; round < kMostWarmUpRounds && busy_ns < kWarmUpNs && !deadline.passed();
       ++round) {
    batch_for(single);
    busy_ns += time(config, launches_) * launches_;
    single = std::min(single, single_ns(config));
  }
  batch_for(single);
  return single;
}

}  // namespace lwstune::internal::inline tuner
