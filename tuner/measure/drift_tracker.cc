#include "tuner/measure/drift_tracker.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace lwstune::internal::inline tuner {
namespace {

// Device time for the first reading, which also gives the noise, and the bounds on its samples.
constexpr double kFirstReadingNs = 0.1e9;
constexpr double kLeastFirstSamples = 3;
constexpr double kMostFirstSamples = 16;
// Recent samples only, which also bounds the cost.
constexpr ptrdiff_t kNoiseWindowSamples = 128;
// A candidate gets samples for this standard error, as a share of its time, but no more device
// time than this. The race settles what is left open.
constexpr double kWantedStandardError = 0.03;
constexpr double kCandidateNs = 0.02e9;
// Three let a trimmed mean drop a spike.
constexpr double kLeastSamples = 3;
constexpr double kMostSamples = 9;
// Enough for a paired ratio to be nearer the truth than the luckiest of many rough times.
constexpr size_t kPairs = 12;
// A trimmed mean's standard error over a plain one's.
constexpr double kTrimmingFactor = 1.2;
// A reading is a jump if it is this many standard errors, and this share more, from the level.
constexpr double kJumpStandardErrors = 3;
constexpr double kLeastJumpShare = 0.01;
// Otherwise it moves the level by a third of the way.
constexpr double kSmoothingReadings = 3;
// Drift is reported from here. The range of many readings is wide by luck alone.
constexpr double kDriftStandardErrors = 6;
constexpr double kLeastDriftShare = 0.1;

}  // namespace

DriftTracker::DriftTracker(Sampler& sampler, LaunchConfig control)
    : sampler_(sampler), control_(std::move(control)) {
  const double single = sampler_.warm_up(control_);
  const double affordable = kFirstReadingNs / (single * sampler_.launches());
  level_ = fastest_ = slowest_ =
      read(static_cast<int>(std::clamp(affordable, kLeastFirstSamples, kMostFirstSamples)));
  single_factor_ = std::max(1.0, single / std::exp(level_));
}

double DriftTracker::read(int count) {
  std::vector<double> fresh(count);
  for (double& sample : fresh) sample = sampler_.sample(control_);
  samples_.insert(samples_.end(), fresh.begin(), fresh.end());
  return trimmed_mean(fresh).value;
}

double DriftTracker::noise() const {
  return noise_of({samples_.end() - std::min<ptrdiff_t>(std::ssize(samples_), kNoiseWindowSamples),
                   samples_.end()});
}

int DriftTracker::samples_needed() const { return samples_needed(std::exp(level_)); }

double DriftTracker::reading_ns() const {
  return (samples_needed() + 2) * std::exp(level_) * sampler_.launches();
}

int DriftTracker::samples_needed(double ns) const {
  const double affordable = kCandidateNs / (ns * sampler_.launches());
  const double wanted = std::min(std::pow(noise() / kWantedStandardError, 2), affordable);
  return static_cast<int>(
      std::clamp(wanted, affordable >= kLeastSamples ? kLeastSamples : 1.0, kMostSamples));
}

double DriftTracker::reading_error() const {
  return kTrimmingFactor * noise() / std::sqrt(samples_needed() + 2);
}

double DriftTracker::update() {
  const double before = level_;
  const auto is_jump = [&](double reading) {
    return std::abs(reading - before) > kJumpStandardErrors * reading_error() + kLeastJumpShare;
  };
  double reading = read(samples_needed() + 2);
  // Two spikes can fake a jump, but hardly twice in a row.
  if (is_jump(reading)) reading = read(samples_needed() + 4);
  jumped_ = is_jump(reading);
  level_ = jumped_ ? reading : before + (reading - before) / kSmoothingReadings;
  note(level_);
  return jumped_ ? std::max(before, reading) : level_;
}

double DriftTracker::paired_ratio(const LaunchConfig& config) {
  std::vector<double> gaps(kPairs);
  for (double& gap : gaps) {
    gap = sampler_.sample(config);
    gap -= sampler_.sample(control_);
  }
  return std::exp(trimmed_mean(gaps).value);
}

void DriftTracker::note(double level) {
  fastest_ = std::min(fastest_, level);
  slowest_ = std::max(slowest_, level);
}

double DriftTracker::drift() const {
  const double range = slowest_ - fastest_;
  return range > std::max(kLeastDriftShare, kDriftStandardErrors * reading_error())
             ? std::expm1(range)
             : 0;
}

}  // namespace lwstune::internal::inline tuner
