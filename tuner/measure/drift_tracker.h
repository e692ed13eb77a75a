#pragma once

#include "tuner/measure/sampler.h"

namespace lwstune::internal::inline tuner {

// Follows the device's speed by timing one candidate, the control, again and again. Other times are
// kept relative to it, so they stay comparable while a clock ramps or throttles.
class DriftTracker {
 public:
  // Warms the device up, and takes the first reading.
  DriftTracker(Sampler& sampler, LaunchConfig control);

  // The logarithm of the control's time now.
  double level() const { return level_; }
  // How much longer a launch of its own takes than one in a batch.
  double single_factor() const { return single_factor_; }
  // Of one sample.
  double noise() const;
  // How many samples place a candidate to within a few percent.
  int samples_needed() const;
  // The same for a candidate that takes about this long, where the control takes another time.
  int samples_needed(double ns) const;
  // The device's time for a reading.
  double reading_ns() const;

  // Takes a new reading. Returns the level against which to judge the times taken since the last
  // one: after a jump the slower of the two, so that a good candidate is not lost to it.
  double update();
  // A candidate's time over the control's, from samples that take turns.
  double paired_ratio(const LaunchConfig& config);
  // Whether the last reading was a jump.
  bool jumped() const { return jumped_; }
  // Counts a reading that was taken elsewhere towards the drift.
  void note(double level);

  // The slowest reading over the fastest, less 1; 0 unless that is beyond the noise.
  double drift() const;

 private:
  double read(int count);
  double reading_error() const;

  Sampler& sampler_;
  LaunchConfig control_;
  std::vector<double> samples_;
  double level_ = 0;
  bool jumped_ = false;
  double single_factor_ = 1;
  double fastest_ = 0;
  double slowest_ = 0;
};

}  // namespace lwstune::internal::inline tuner
