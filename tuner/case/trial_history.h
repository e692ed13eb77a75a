#pragma once

#include <cmath>
#include <map>

#include "tuner/case/tune_case.h"

namespace lwstune::internal::inline tuner {

// What is known of a case's candidates, over any number of attempts. It keeps `progress` in step.
class TrialHistory {
 public:
  struct Record {
    std::optional<double> ratio{};  // its time over the control's
    bool is_rejected = false;
    bool is_illegal = false;
    bool is_verified = false;  // in this run
  };

  TrialHistory(Workload& workload, const Space& space, const CaseOptions& options,
               SearchProgress& progress);

  const std::map<Point, Record>& records() const { return records_; }
  Record operator[](const Point& point) const;
  bool is_ruled_out(const Point& point) const;
  bool has_tried_setting(const Point& point) const;
  // Those that have been timed, the fastest first.
  std::vector<Point> ranking() const;
  std::optional<double> build_seconds(const Point& point) const;
  // Also those that were cut short, and so left no record. The points have no local size.
  std::vector<std::pair<Point, double>> builds() const;
  int64_t rejections() const { return rejections_; }

  void set_ratio(const Point& point, double ratio);
  void set_build_seconds(const Point& point, double seconds);
  // Makes the ratios relative to this candidate. If it has none, they are forgotten.
  void rebase_on(const Point& control);
  void forget_times();

  void rule_out(const Point& point, const Trial& trial);
  // Checks the output. Rules the candidate out unless it is right. Then gives the nanoseconds of
  // that launch, or 0.
  std::optional<double> verify(const Point& point);
  // It leaves ruling out to the caller. After one failure, every check includes a short one.
  Trial stress_test(const Point& point, double seconds);
  // Whether one has failed since the last call.
  bool take_stress_failure() { return std::exchange(has_new_stress_failure_, false); }
  Suspicion suspicion_of(const Point& point) const;
  // Whether its output has been found right, in any run.
  bool is_checked(const Point& point) const;
  // One candidate for each setting that gave a wrong output.
  std::vector<Point> wrong_settings() const;

  // About the cost of the samples that a candidate gets anyway.
  static constexpr double kCheapCheckSeconds = 0.002;
  bool checks_are_cheap() const { return check_seconds_ < kCheapCheckSeconds; }
  double check_seconds() const { return check_seconds_; }
  bool saw_bad_output() const;
  SearchProgress& progress() { return progress_; }

 private:
  Trial check(const Point& point);
  TrialRecord& trial_of(const Point& point);
  void count_candidates();

  Workload& workload_;
  const Space& space_;
  const CaseOptions& options_;
  SearchProgress& progress_;
  std::map<Point, Record> records_;
  Stopwatch watch_;
  double earlier_seconds_ = 0;
  int64_t rejections_ = 0;
  double check_seconds_ = INFINITY;  // the shortest so far
  bool checks_have_missed_ = false;
  bool has_new_stress_failure_ = false;
};

}  // namespace lwstune::internal::inline tuner
