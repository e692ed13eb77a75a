// Gives one candidate after another a rough time, relative to the control's.
#pragma once

#include <set>

#include "tuner/case/trial_history.h"
#include "tuner/measure/drift_tracker.h"

namespace lwstune::internal::inline tuner {

class Screening {
 public:
  // Called with each time, and again if that is corrected.
  using OnRatio = std::function<void(const Point&, double ratio)>;

  Screening(const Space& space, TrialHistory& history, Sampler& sampler, DriftTracker& drift,
            bool checks_all, OnRatio on_ratio);

  // Among the candidates whose output is known to be right.
  double best_ratio() const { return best_ratio_; }

  // Times it, or rules it out. Throws only for a bad clock.
  void evaluate(const Point& point);
  // Takes another board's word for a time, unless that would call for a check. Returns whether.
  bool accept(const Point& point, double ratio_elsewhere);
  // For a candidate that an earlier run has timed.
  void verify(const Point& point);

  // While the best is below `ratio`, times it again in turns with the control, once for each.
  void confirm_below(double ratio);

  // Reads the control's time again, and corrects those taken since the last reading.
  void read_drift();
  // The same, unless that would take too large a share of the time.
  void read_drift_if_cheap();

 private:
  std::optional<double> try_screen(const Point& point);
  std::optional<double> screen(const Point& point);
  double rough_time(const Point& point, double ns);
  void record(const Point& point, double ratio);
  void record_block();
  // Sets the best ratio from the history, and returns whose it is.
  Point find_best();

  const Space& space_;
  TrialHistory& history_;
  Sampler& sampler_;
  DriftTracker& drift_;
  bool checks_all_;
  OnRatio on_ratio_;
  double best_ratio_ = 1;
  double best_before_block_ = 1;  // the block's own times may yet be corrected
  std::set<Point> confirmed_;
  double confirmed_ratio_ = 1;                   // the best, when that was last confirmed
  std::vector<std::pair<Point, double>> block_;  // logarithms of the times since the last reading
  Stopwatch since_reading_;
};

}  // namespace lwstune::internal::inline tuner
