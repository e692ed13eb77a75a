#pragma once

#include <exception>
#include <optional>

#include "workloads/workload.h"

namespace lwstune::internal::inline tuner {

// Short launches are batched up to this, which is long against the cost of taking a sample.
constexpr double kSampleNs = 200e3;

struct CandidateFailed : std::exception {
  CandidateFailed(LaunchConfig config, Trial trial)
      : config(std::move(config)), trial(std::move(trial)) {}

  LaunchConfig config;
  Trial trial;
};

// Takes times from a workload. A fault, a bad clock included, is thrown as CandidateFailed.
class Sampler {
 public:
  Sampler(Workload& workload, Clock clock) : workload_(workload), clock_(clock) {}

  double single_ns(const LaunchConfig& config) { return time(config, 1); }

  // Sets how many launches make a sample, so that it is long against the cost of taking it.
  void batch_for(double single_ns);
  int launches() const { return launches_; }

  // The logarithm of one launch's nanoseconds. Noise and drift are factors, so in logarithms they
  // add, and a difference is a ratio.
  double sample(const LaunchConfig& config);

  // Launches until caches are filled and a sleeping device has raised its clock. Sets the batch,
  // and returns the time of a single launch.
  double warm_up(const LaunchConfig& config);

 private:
  double time(const LaunchConfig& config, int launches);

  Workload& workload_;
  Clock clock_;
  int launches_ = 1;
};

}  // namespace lwstune::internal::inline tuner
