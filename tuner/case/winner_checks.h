// What must hold before a candidate is stored, beyond one right output.
#pragma once

#include "tuner/case/trial_history.h"

namespace lwstune::internal::inline tuner {

class WinnerChecks {
 public:
  WinnerChecks(Workload& workload, const Space& space, TrialHistory& history,
               const CaseOptions& options)
      : workload_(workload), space_(space), history_(history), options_(options) {}

  // Throws CandidateFailed unless it passes the stress test.
  void confirm(const Point& winner);
  // The same, but shorter, for the answer that stands if the search is stopped. False if those have
  // had their share of the time.
  bool confirm_for_now(const Point& best);
  // Once a stress test has found what a check missed: rules out the fastest until one passes.
  void weed_out();

  // Checks more candidates where their votes could decide whether the baseline is right.
  BaselineReview review_baseline();

 private:
  double stress_seconds(const Point& point) const;
  void require(const Point& point, double seconds);

  Workload& workload_;
  const Space& space_;
  TrialHistory& history_;
  const CaseOptions& options_;
  std::set<Point> confirmed_;
  Stopwatch watch_;
  double interim_seconds_ = 0;
};

}  // namespace lwstune::internal::inline tuner
