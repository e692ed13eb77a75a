// The first phase of tuning a case. It keeps the compilers supplied with the search's proposals,
// and gives each candidate a rough time as soon as its program is built.
#pragma once

#include <deque>

#include "tuner/case/programs.h"
#include "tuner/case/screening.h"
#include "tuner/search/search.h"
#include "tuner/search/stop_rule.h"

namespace lwstune::internal::inline tuner {

class Exploration {
 public:
  struct Start {
    // Tried before the search's own choices; none means that the control leaves nothing to build
    // for.
    std::vector<Point> design;
    // Being built already, and tried when they are ready.
    std::vector<Point> queued;
    double bound_ratio = 0;  // the speed bound's time over the control's, or 0
    // Called after each candidate, with the fastest so far whose output is right, if any has beaten
    // the control.
    std::function<void(const std::optional<Point>&)> on_best;
  };

  Exploration(const Space& space, Programs& programs, TrialHistory& history, Sampler& sampler,
              DriftTracker& drift, const CaseOptions& options, Start start);

  void run(const Deadline& deadline);

  // Whether every candidate has been tried.
  bool is_exhausted() const {
    return search_.sees_all() && search_.open().empty() && taken_.empty();
  }
  // Whether the best candidates are all as fast as the bound.
  bool is_tied() const { return stop_rule_.is_tied(state()); }
  // Whether another program could still gain enough to be worth its build.
  bool may_build() const { return stop_rule_.may_build(state()); }

 private:
  enum class Among { kAll, kUnbuilt };

  SearchState state() const;
  double seconds_for_rest() const;
  bool has_room() const;
  bool may_take_more() const;
  std::optional<Point> propose(Among among, const SearchState& now, const Deadline& deadline);
  void take(const Point& point);
  bool step(const SearchState& now, const Deadline& deadline);
  bool collect_build(const Deadline& deadline);
  void evaluate(const Point& point);
  void note_ratio(const Point& point, double ratio);
  void report_progress(const SearchState& now, const Deadline& deadline) const;

  const Space& space_;
  Programs& programs_;
  TrialHistory& history_;
  SearchProgress& progress_;
  DriftTracker& drift_;
  const CaseOptions& options_;
  Start start_;
  StopRule stop_rule_;
  Search search_;
  Screening screening_;

  std::deque<Point> taken_;                   // proposed, and waiting for a build or for the device
  std::map<Point, double> ratios_elsewhere_;  // of some of those
  double ratio_at_gain_ = 1;
  Point point_at_gain_;
  std::optional<Point> best_;
  double earlier_seconds_;
  Stopwatch watch_;
  size_t evaluations_ = 0;  // in this run
  double evaluation_seconds_ = 0;
  std::unordered_map<uint64_t, double> earlier_builds_;  // seconds, by program
  bool skipped_a_slow_build_ = false;
};

}  // namespace lwstune::internal::inline tuner
