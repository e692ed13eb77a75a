#include "tuner/measure/sampler.h"

#include <algorithm>
#include <cmath>

namespace lwstune::internal {
namespace {

constexpr double kSampleNs = 200e3;
constexpr double kMostLaunches = 32;
constexpr double kWarmUpNs = 4e6;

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
  for (int round = 0; round < 20 && busy_ns < kWarmUpNs; ++round) {
    batch_for(single);
    busy_ns += time(config, launches_) * launches_;
    single = std::min(single, single_ns(config));
  }
  batch_for(single);
  return single;
}

}  // namespace lwstune::internal
