#include "tuner/case/winner_checks.h"

#include <algorithm>

#include "tuner/measure/sampler.h"

namespace lwstune::internal::inline tuner {
namespace {

// Of the time that the case has taken.
constexpr double kStressShare = 0.015;
constexpr double kInterimShare = 0.01;
constexpr double kMostStressSeconds = 2;
// Of the time that it has left.
constexpr double kMostStressShareOfRest = 0.25;
constexpr double kInterimShareOfStress = 0.1;
// A few interim answers are always worth having.
constexpr double kLeastInterimSeconds = 0.05;
// Each may need its build again.
constexpr size_t kMostRecountedSettings = 16;
constexpr size_t kMostLateVoters = 256;

}  // namespace

double WinnerChecks::stress_seconds(const Point& point) const {
  double seconds = std::max(options_.least_stress_seconds,
                            std::min(kStressShare * watch_.seconds(), kMostStressSeconds));
  if (history_.suspicion_of(point) != Suspicion::kNone) seconds *= kStressFactorForSuspects;
  return std::min(seconds, kMostStressShareOfRest * options_.deadline.left());
}

void WinnerChecks::require(const Point& point, double seconds) {
  if (Trial trial = history_.stress_test(point, seconds); !trial.ok())
    throw CandidateFailed(space_.config_of(point), std::move(trial));
}

void WinnerChecks::confirm(const Point& winner) {
  if (confirmed_.contains(winner)) return;
  require(winner, stress_seconds(winner));
  confirmed_.insert(winner);
}

bool WinnerChecks::confirm_for_now(const Point& best) {
  if (confirmed_.contains(best)) return true;
  if (interim_seconds_ > std::max(kLeastInterimSeconds, kInterimShare * watch_.seconds()))
    return false;
  const Stopwatch watch;
  require(best, kInterimShareOfStress * stress_seconds(best));
  interim_seconds_ += watch.seconds();
  return true;
}

void WinnerChecks::weed_out() {
  // A relative of the one that failed may have passed by luck.
  confirmed_.clear();
  for (const Point& point : history_.ranking()) {
    try {
      return confirm(point);
    } catch (const CandidateFailed& failure) {
      history_.rule_out(point, failure.trial);
    }
  }
}

BaselineReview WinnerChecks::review_baseline() {
  BaselineReview review = workload_.review();
  if (!review.is_judge) return review;
  // A worker knows nothing of an earlier worker's checks, or an earlier run's.
  std::vector<Point> wrong = history_.wrong_settings();
  wrong.resize(std::min(wrong.size(), kMostRecountedSettings));
  if (review.rejected_settings < wrong.size()) {
    for (const Point& point : wrong) workload_.check(space_.config_of(point));
    review = workload_.review();
  }
  // Wrong candidates are often fast, and only the fast have been checked.
  std::vector<Point> timed = history_.ranking();
  timed.resize(std::min(timed.size(), kMostLateVoters));
  for (auto point = timed.begin(); point != timed.end() && review.is_outvoted; ++point) {
    history_.verify(*point);
    review = workload_.review();
  }
  return review;
}

}  // namespace lwstune::internal::inline tuner
