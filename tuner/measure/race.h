// Comparisons in interleaved rounds. Whatever slows the device down slows a whole round, and so
// drops out of the differences within it.
#pragma once

#include <random>

#include "base/stopwatch.h"
#include "tuner/measure/sampler.h"

namespace lwstune::internal::inline tuner {

// The index of the fastest. Drops each one as soon as it is significantly slower.
size_t race(Sampler& sampler, const std::vector<LaunchConfig>& entrants, const Deadline& deadline,
            std::mt19937_64& random);

// The fastest of the workload's ways to copy, if any works.
std::optional<LaunchConfig> fastest_copy(Sampler& sampler, const std::vector<LaunchConfig>& copies,
                                         const Deadline& deadline, std::mt19937_64& random);

// Of a few samples in a row.
double typical_ns(Sampler& sampler, const LaunchConfig& config);

struct PairedTest {
  bool challenger_wins = false;
  double challenger_ns = 0;
  double incumbent_ns = 0;
  double copy_ns = 0;
  int64_t samples = 0;
  double spread = 0;
};

// Fresh samples of both, which may be the same, and of `copy`. The race's own samples are biased
// towards its winner. The challenger wins only by a one-sided test at p < 0.01.
PairedTest paired_test(Sampler& sampler, const LaunchConfig& challenger,
                       const LaunchConfig& incumbent, const std::optional<LaunchConfig>& copy,
                       double noise, const Deadline& deadline, std::mt19937_64& random);

}  // namespace lwstune::internal::inline tuner
