#include "tuner/case/screening.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace lwstune::internal::inline tuner {
namespace {

// Ratios to the best time. Twice is beyond what noise and a throttled clock together can explain,
// so such a candidate is not sampled. Within the second, a candidate steers the search.
constexpr double kCutoffRatio = 2;
constexpr double kPromisingRatio = 1.25;
// A candidate that lowers the best time by this much is checked before it raises the bar.
constexpr double kCheckedGainRatio = 0.9;
// Candidates between two readings of the drift.
constexpr size_t kBlockSize = 6;
// The control may be far slower than the rest. Readings that are longer than this in device time
// get only a share of the search's time.
constexpr double kCheapReadingNs = 5e6;
constexpr double kReadingShare = 0.04;
// A sample is a spike if its logarithm is this far, and this many deviations, above the fastest.
constexpr double kSpikeLogRatio = 0.2;
constexpr double kSpikeDeviations = 5;

}  // namespace

Screening::Screening(const Space& space, TrialHistory& history, Sampler& sampler,
                     DriftTracker& drift, bool checks_all, OnRatio on_ratio)
    : space_(space),
      history_(history),
      sampler_(sampler),
      drift_(drift),
      checks_all_(checks_all),
      on_ratio_(std::move(on_ratio)) {
  find_best();
}

Point Screening::find_best() {
  Point best;
  best_ratio_ = 1;
  for (const auto& [point, record] : history_.records()) {
    if (!record.is_verified || record.ratio.value_or(1) >= best_ratio_) continue;
    best_ratio_ = record.ratio.value_or(1);
    best = point;
  }
  best_before_block_ = best_ratio_;
  return best;
}

void Screening::confirm_below(double ratio) {
  if (best_ratio_ >= std::min(ratio, confirmed_ratio_)) return;
  read_drift();
  for (Point best = find_best();
       best_ratio_ < std::min(ratio, 1.0) && confirmed_.insert(best).second; best = find_best()) {
    record(best, drift_.paired_ratio(space_.config_of(best)));
  }
  confirmed_ratio_ = best_ratio_;
}

void Screening::evaluate(const Point& point) {
  const std::optional<double> time = try_screen(point);
  if (!time) return;
  const double ratio = std::exp(*time - drift_.level());
  record(point, ratio);
  block_.emplace_back(point, *time);
  if (history_[point].is_verified) best_ratio_ = std::min(best_ratio_, ratio);
  if (block_.size() >= kBlockSize) read_drift_if_cheap();
}

// A function of its own: GCC 12.2 drops the first value of an optional that a `try` block assigns.
std::optional<double> Screening::try_screen(const Point& point) {
  try {
    return screen(point);
  } catch (const CandidateFailed& failure) {
    if (failure.trial.fault == Fault::kBadClock) throw;
    history_.rule_out(point, failure.trial);
    return std::nullopt;
  }
}

bool Screening::accept(const Point& point, double ratio_elsewhere) {
  if (ratio_elsewhere < kCheckedGainRatio * best_ratio_) return false;
  record(point, ratio_elsewhere);
  return true;
}

void Screening::verify(const Point& point) {
  if (!history_.verify(point)) return;
  best_before_block_ = std::min(best_before_block_, history_[point].ratio.value_or(1));
  best_ratio_ = std::min(best_ratio_, best_before_block_);
}

// The logarithm of the candidate's time, or nothing if its output is wrong.
std::optional<double> Screening::screen(const Point& point) {
  const LaunchConfig config = space_.config_of(point);
  const double bar = kCutoffRatio * best_ratio_ * std::exp(drift_.level()) * drift_.single_factor();
  // The first launch is the check where every candidate gets one: an exhaustive search vouches for
  // all of its times. It is timed too, since a single spike must not rule a candidate out.
  double single = INFINITY;
  if (checks_all_ || history_.checks_are_cheap()) {
    const std::optional<double> checked_ns = history_.verify(point);
    if (!checked_ns) return std::nullopt;
    if (*checked_ns > 0) single = *checked_ns;
  } else {
    single = sampler_.single_ns(config);
  }
  if (single > bar) single = std::min(single, sampler_.single_ns(config));
  if (single > bar) return std::log(single / drift_.single_factor());

  const double time = rough_time(point, single);
  // Only a right candidate may raise the bar for the others.
  const double ratio = std::exp(time - drift_.level());
  if (ratio < kCheckedGainRatio * best_ratio_ && !history_[point].is_verified &&
      !history_.verify(point)) {
    return std::nullopt;
  }
  return time;
}

double Screening::rough_time(const Point& point, double ns) {
  const LaunchConfig config = space_.config_of(point);
  std::vector<double> samples(drift_.samples_needed(ns));
  for (double& sample : samples) sample = sampler_.sample(config);
  // Spikes only ever add time, and a few samples may hold more of them than trimming removes.
  const double spike =
      std::ranges::min(samples) + kSpikeLogRatio + kSpikeDeviations * drift_.noise();
  std::erase_if(samples, [spike](double sample) { return sample > spike; });
  return trimmed_mean(samples).value;
}

void Screening::record(const Point& point, double ratio) {
  history_.set_ratio(point, ratio);
  on_ratio_(point, ratio);
}

void Screening::read_drift_if_cheap() {
  const double ns = drift_.reading_ns();
  if (ns <= kCheapReadingNs || ns <= kReadingShare * since_reading_.seconds() * 1e9) read_drift();
}

void Screening::read_drift() {
  if (block_.empty()) return;
  record_block();
  // A jump makes the block look faster than it is. Those that now look good would draw the search
  // after them.
  if (drift_.jumped()) {
    std::erase_if(block_, [&](const auto& timed) {
      return history_[timed.first].ratio > kPromisingRatio * best_ratio_;
    });
    for (auto& [point, time] : block_) time = rough_time(point, std::exp(time));
    if (!block_.empty()) record_block();
  }
  block_.clear();
  best_before_block_ = best_ratio_;
  since_reading_ = {};
}

void Screening::record_block() {
  const double level = drift_.update();
  best_ratio_ = best_before_block_;
  for (const auto& [point, time] : block_) {
    const double ratio = std::exp(time - level);
    record(point, ratio);
    if (history_[point].is_verified) best_ratio_ = std::min(best_ratio_, ratio);
  }
}

}  // namespace lwstune::internal::inline tuner
