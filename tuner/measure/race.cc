#include "tuner/measure/race.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/measure/statistics.h"

namespace lwstune::internal {
namespace {

using Series = std::vector<double>;

// Differences below this are not worth more samples, or a change from the default.
constexpr double kSmallestGain = 0.005;

// In a new order each round, so that none always runs after the same other.
void run_round(Sampler& sampler, const std::vector<LaunchConfig>& field,
               std::vector<size_t> running, std::vector<Series>& samples, std::mt19937_64& random) {
  std::ranges::shuffle(running, random);
  for (const size_t i : running) samples[i].push_back(sampler.sample(field[i]));
}

Series minus(Series a, const Series& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

size_t leader_of(const std::vector<size_t>& running, const std::vector<Series>& samples) {
  Series pace;
  for (size_t round = 0; round < samples[running[0]].size(); ++round) {
    Series times;
    for (const size_t i : running) times.push_back(samples[i][round]);
    pace.push_back(trimmed_mean(times).value);
  }
  return std::ranges::min(running, {},
                          [&](size_t i) { return trimmed_mean(minus(samples[i], pace)).value; });
}

std::vector<size_t> first_indices(size_t count) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Student's t for a one-sided chance of 1 in 100, by its first expansion term.
double sure_margin(size_t samples) {
  return 2.33 + 5 / std::max(1.0, 0.6 * static_cast<double>(samples) - 1);
}

}  // namespace

size_t race(Sampler& sampler, const std::vector<LaunchConfig>& field, const Deadline& deadline,
            std::mt19937_64& random) {
  constexpr size_t kLeastRounds = 3;
  constexpr size_t kMostRounds = 200;
  std::vector<size_t> running = first_indices(field.size());
  std::vector<Series> samples(field.size());
  size_t leader = 0;
  for (size_t round = 1; running.size() > 1 && round <= kMostRounds; ++round) {
    run_round(sampler, field, running, samples, random);
    leader = leader_of(running, samples);
    if (round >= kLeastRounds && deadline.passed()) break;
    if (round < 6) continue;
    // A few samples often agree by luck, so no pair is trusted further than the whole field.
    Series noises;
    for (const Series& series : samples) noises.push_back(noise_of(series));
    const double least_error = 1.4 * median(noises) / std::sqrt(round);
    std::erase_if(running, [&](size_t i) {
      const Estimate behind = trimmed_mean(minus(samples[i], samples[leader]));
      return i != leader && behind.value + kSmallestGain >
                                sure_margin(round) * std::max(behind.error, least_error);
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
  std::vector<LaunchConfig> field;
  for (const auto& [time, copy] : timed) {
    if (field.size() < 3 && time < timed.front().first + 0.2) field.push_back(copy);
  }
  return field[race(sampler, field, Deadline(std::min(0.02, deadline.left())), random)];
}

Duel confirm(Sampler& sampler, const LaunchConfig& challenger, const LaunchConfig& holder,
             const std::optional<LaunchConfig>& copy, double noise, const Deadline& deadline,
             std::mt19937_64& random) {
  constexpr size_t kLeastRounds = 7;
  constexpr double kWantedError = 0.007;
  const bool rivals = challenger != holder;
  // Fixed beforehand: stopping when the result looks good would let noise win.
  const double needed = rivals ? 2.4 * std::pow(noise / kWantedError, 2) : 0;
  const auto rounds = static_cast<size_t>(std::clamp(needed, 15.0, 500.0));
  std::vector<LaunchConfig> field{holder};
  if (rivals) field.push_back(challenger);
  if (copy) field.push_back(*copy);
  std::vector<Series> samples(field.size());
  while (samples[0].size() < (deadline.passed() ? kLeastRounds : rounds)) {
    run_round(sampler, field, first_indices(field.size()), samples, random);
  }

  const Series& held = samples[0];
  const double holder_log = trimmed_mean(held).value;
  const Estimate gain = trimmed_mean(minus(held, samples[rivals ? 1 : 0]));
  Duel duel{.challenger_wins = rivals && gain.value > kSmallestGain &&
                               gain.value > sure_margin(held.size()) * gain.error,
            .challenger_ns = std::exp(holder_log - gain.value),
            .holder_ns = std::exp(holder_log),
            .samples = std::ssize(held)};
  if (copy) duel.copy_ns = std::exp(holder_log + trimmed_mean(minus(samples.back(), held)).value);
  duel.spread = noise_of(samples[duel.challenger_wins ? 1 : 0]);
  return duel;
}

}  // namespace lwstune::internal
