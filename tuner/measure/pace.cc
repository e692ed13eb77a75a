#include "tuner/measure/pace.h"

#include <algorithm>
#include <cmath>

#include "tuner/measure/statistics.h"

namespace lwstune::internal {

Pace::Pace(Sampler& sampler, LaunchConfig anchor) : sampler_(sampler), anchor_(std::move(anchor)) {
  const double single = sampler_.warm_up(anchor_);
  const double affordable = 0.1e9 / (single * sampler_.launches());
  level_ = fastest_ = slowest_ = read(static_cast<int>(std::clamp(affordable, 3.0, 16.0)));
  single_factor_ = std::max(1.0, single / std::exp(level_));
}

double Pace::read(int count) {
  std::vector<double> fresh(count);
  for (double& sample : fresh) sample = sampler_.sample(anchor_);
  samples_.insert(samples_.end(), fresh.begin(), fresh.end());
  return trimmed_mean(fresh).value;
}

double Pace::noise() const {
  // Recent samples only, which also bounds the cost.
  return noise_of(
      {samples_.end() - std::min<ptrdiff_t>(std::ssize(samples_), 128), samples_.end()});
}

int Pace::samples_needed() const {
  // Slow launches cost too much to repeat often; the race settles what is left open.
  const double affordable = 0.02e9 / (std::exp(level_) * sampler_.launches());
  const double wanted = std::min(std::pow(noise() / 0.03, 2), affordable);
  return static_cast<int>(std::clamp(wanted, affordable >= 3 ? 3.0 : 1.0, 9.0));
}

double Pace::reading_error() const { return 1.2 * noise() / std::sqrt(samples_needed() + 2); }

double Pace::update() {
  const double before = level_;
  const auto is_jump = [&](double reading) {
    return std::abs(reading - before) > 3 * reading_error() + 0.01;
  };
  double reading = read(samples_needed() + 2);
  // Two spikes can fake a jump, but hardly twice in a row.
  if (is_jump(reading)) reading = read(samples_needed() + 4);
  jumped_ = is_jump(reading);
  level_ = jumped_ ? reading : before + (reading - before) / 3;
  note(level_);
  return jumped_ ? std::max(before, reading) : level_;
}

void Pace::note(double level) {
  fastest_ = std::min(fastest_, level);
  slowest_ = std::max(slowest_, level);
}

double Pace::drift() const {
  const double range = slowest_ - fastest_;
  return range > std::max(0.1, 6 * reading_error()) ? std::expm1(range) : 0;
}

}  // namespace lwstune::internal
