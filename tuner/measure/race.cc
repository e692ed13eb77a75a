#include "tuner/measure/race.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"

namespace lwstune::internal::inline tuner {
namespace {

using Series = std::vector<double>;

// Differences below this are not worth more samples, or a change from the default.
constexpr double kSmallestGain = 0.005;
// Before this round, a standard error is too rough to drop a candidate by.
constexpr size_t kFirstEliminationRound = 6;
// The standard deviation of a difference over that of one sample, the root of 2.
constexpr double kDifferenceFactor = 1.4;
// The copy is only a reference, so few of its forms race, and briefly: those whose logarithm is
// within this of the fastest.
constexpr size_t kMostCopiesRaced = 3;
constexpr double kCopyLogReach = 0.2;
constexpr double kCopyRaceSeconds = 0.02;

// In a new order each round, so that none always runs after the same other.
void run_round(Sampler& sampler, const std::vector<LaunchConfig>& entrants,
               std::vector<size_t> running, std::vector<Series>& samples, std::mt19937_64& random) {
  std::ranges::shuffle(running, random);
  for (const size_t i : running) samples[i].push_back(sampler.sample(entrants[i]));
}

Series minus(Series a, const Series& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

size_t leader_of(const std::vector<size_t>& running, const std::vector<Series>& samples) {
  Series round_means;
  for (size_t round = 0; round < samples[running[0]].size(); ++round) {
    Series times;
    for (const size_t i : running) times.push_back(samples[i][round]);
    round_means.push_back(trimmed_mean(times).value);
  }
  return std::ranges::min(
      running, {}, [&](size_t i) { return trimmed_mean(minus(samples[i], round_means)).value; });
}

std::vector<size_t> first_indices(size_t count) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Student's t for a one-sided test at p < 0.01, by its first expansion term. A trimmed mean keeps
// 0.6 of the samples.
double critical_t(size_t samples) {
  return 2.33 + 5 / std::max(1.0, 0.6 * static_cast<double>(samples) - 1);
}

}  // namespace

size_t race(Sampler& sampler, const std::vector<LaunchConfig>& entrants, const Deadline& deadline,
            std::mt19937_64& random) {
  // Enough to drop a spike, and to separate candidates that differ by a fraction of the noise.
  constexpr size_t kLeastRounds = 3;
  constexpr size_t kMostRounds = 200;
  std::vector<size_t> running = first_indices(entrants.size());
  std::vector<Series> samples(entrants.size());
  size_t leader = 0;
  for (size_t round = 1; running.size() > 1 && round <= kMostRounds; ++round) {
    run_round(sampler, entrants, running, samples, random);
    leader = leader_of(running, samples);
    if (round >= kLeastRounds && deadline.passed()) break;
    if (round < kFirstEliminationRound) continue;
    // A few samples often agree by luck, so no pair is trusted further than all entrants together.
    Series noises;
    for (const Series& series : samples) noises.push_back(noise_of(series));
    const double least_error = kDifferenceFactor * median(noises) / std::sqrt(round);
    std::erase_if(running, [&](size_t i) {
      const Estimate behind = trimmed_mean(minus(samples[i], samples[leader]));
      return i != leader &&
             behind.value + kSmallestGain > critical_t(round) * std::max(behind.error, least_error);
    });
  }
  return leader;
}

std::optional<LaunchConfig> fastest_copy(Sampler& sampler, const std::vector<LaunchConfig>& copies,
                                         const Deadline& deadline, std::mt19937_64& random) {
  std::vector<std::pair<double, LaunchConfig>> timed;
  for (const LaunchConfig& copy : copies) {
    if (!timed.empty() && deadline.passed()) break;
    try {
      timed.emplace_back(std::min(sampler.sample(copy), sampler.sample(copy)), copy);
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock) throw;
    }
  }
  if (timed.empty()) return std::nullopt;
  std::ranges::sort(timed);
  std::vector<LaunchConfig> entrants;
  for (const auto& [time, copy] : timed) {
    if (entrants.size() < kMostCopiesRaced && time < timed.front().first + kCopyLogReach)
      entrants.push_back(copy);
  }
  return entrants[race(sampler, entrants, Deadline(std::min(kCopyRaceSeconds, deadline.left())),
                       random)];
}

double typical_ns(Sampler& sampler, const LaunchConfig& config) {
  constexpr size_t kSamples = 7;
  Series samples(kSamples);
  for (double& sample : samples) sample = sampler.sample(config);
  return std::exp(trimmed_mean(samples).value);
}

PairedTest paired_test(Sampler& sampler, const LaunchConfig& challenger,
                       const LaunchConfig& incumbent, const std::optional<LaunchConfig>& copy,
                       double noise, const Deadline& deadline, std::mt19937_64& random) {
  // When time has run out, when it has not, and on the noisiest device.
  constexpr size_t kLeastRounds = 7;
  constexpr double kUsualRounds = 15;
  constexpr double kMostPairedRounds = 500;
  // The standard error of the gain, as a share of the time. It shows a gain of 2%.
  constexpr double kWantedError = 0.007;
  // The variance of a trimmed mean of differences over that of a plain mean of samples.
  constexpr double kVarianceFactor = 2.4;
  const bool distinct = challenger != incumbent;
  // Fixed beforehand: stopping when the result looks good would let noise win.
  const double needed = distinct ? kVarianceFactor * std::pow(noise / kWantedError, 2) : 0;
  const auto rounds = static_cast<size_t>(std::clamp(needed, kUsualRounds, kMostPairedRounds));
  std::vector<LaunchConfig> entrants{incumbent};
  if (distinct) entrants.push_back(challenger);
  if (copy) entrants.push_back(*copy);
  std::vector<Series> samples(entrants.size());
  while (samples[0].size() < (deadline.passed() ? kLeastRounds : rounds)) {
    run_round(sampler, entrants, first_indices(entrants.size()), samples, random);
  }

  const Series& incumbent_times = samples[0];
  const double incumbent_log = trimmed_mean(incumbent_times).value;
  const Estimate gain = trimmed_mean(minus(incumbent_times, samples[distinct ? 1 : 0]));
  PairedTest test{.challenger_wins = distinct && gain.value > kSmallestGain &&
                                     gain.value > critical_t(incumbent_times.size()) * gain.error,
                  .challenger_ns = std::exp(incumbent_log - gain.value),
                  .incumbent_ns = std::exp(incumbent_log),
                  .samples = std::ssize(incumbent_times)};
  if (copy)
    test.copy_ns =
        std::exp(incumbent_log + trimmed_mean(minus(samples.back(), incumbent_times)).value);
  test.spread = noise_of(samples[test.challenger_wins ? 1 : 0]);
  return test;
}

}  // namespace lwstune::internal::inline tuner
