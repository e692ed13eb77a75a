#include "tuner/case/probe.h"

#include <algorithm>

#include "tuner/case/programs.h"
#include "tuner/case/trial_history.h"
#include "tuner/measure/sampler.h"

namespace lwstune::internal::inline tuner {
namespace {

// Of the best's time. Noise only adds time, so a candidate within each gets one more sample.
constexpr std::array kWorthAnotherSample{3.0, 1.3};
constexpr size_t kLeastSettings = 3;
constexpr double kLongLaunchNs = 1e6;

class Probe {
 public:
  Probe(Workload& workload, const Space& space, const CaseOptions& options,
        SearchProgress& progress, Clock clock)
      : space_(space),
        programs_(workload, space),
        history_(workload, space, options, progress),
        sampler_(workload, clock) {}

  // Returns the fault of the control, or of the clock.
  std::optional<Fault> run(const Point& control, std::span<const LaunchConfig> settings,
                           const Deadline& deadline) {
    std::optional<Fault> fault;
    try {
      time_control(control);
      queue_builds(settings);
      // Opening the case may have used up the time, and should not be for nothing.
      for (size_t i = 0; i < settings.size() && (i < kLeastSettings || !deadline.passed()); ++i)
        try_setting(settings[i]);
      time_control_again(control);
    } catch (const CandidateFailed& failure) {
      fault = failure.trial.fault;
    }
    programs_.cancel();
    return fault;
  }

 private:
  void time_control(const Point& control) {
    const LaunchConfig config = space_.config_of(control);
    if (history_.is_ruled_out(control)) throw CandidateFailed(config, {});
    // The device has been idle, and the first launch on new buffers is slow.
    if (sampler_.single_ns(config) < kLongLaunchNs) sampler_.warm_up(config);
    control_ns_ = least_ns(config, INFINITY);
    history_.rebase_on(control);
    history_.progress().control_ns = control_ns_;
    history_.progress().baseline = config;
    best_ = history_.ranking().front();
  }

  // If it was disturbed at first, all of this visit's candidates would seem better than they are.
  void time_control_again(const Point& control) {
    if (timed_.empty() || control_ns_ >= kLongLaunchNs) return;
    const double factor = control_ns_ / least_ns(space_.config_of(control), INFINITY);
    if (factor <= 1) return;
    history_.progress().control_ns /= factor;
    for (const Point& point : timed_) {
      if (const std::optional<double> ratio = history_[point].ratio)
        history_.set_ratio(point, *ratio * factor);
    }
  }

  std::optional<Point> untried_point(const LaunchConfig& setting) const {
    const std::optional<Point> point = space_.point_like(setting, best_);
    return point && !history_.has_tried_setting(*point) ? point : std::nullopt;
  }

  // Side by side, where they are not built yet.
  void queue_builds(std::span<const LaunchConfig> settings) {
    for (const LaunchConfig& setting : programs_.compilers() > 1 ? settings : settings.first(0)) {
      if (const std::optional<Point> point = untried_point(setting)) programs_.queue(*point);
    }
  }

  void try_setting(const LaunchConfig& setting) {
    const std::optional<Point> point = untried_point(setting);
    if (!point) return;
    programs_.queue(*point);
    while (!programs_.has_been_built(*point)) {
      if (const auto built = programs_.next({}))
        history_.set_build_seconds(built->point, built->seconds);
    }
    if (const Trial failure = programs_.failure_of(*point); !failure.ok())
      return history_.rule_out(*point, failure);
    try {
      const double best_ratio = history_[best_].ratio.value_or(1);
      const double ratio =
          least_ns(space_.config_of(*point), best_ratio * control_ns_) / control_ns_;
      history_.set_ratio(timed_.emplace_back(*point), ratio);
      // Wrong candidates are often fast, and would lead the search astray.
      if (ratio >= best_ratio || !history_.verify(*point)) return;
      best_ = *point;
      SearchProgress& progress = history_.progress();
      progress.evaluations_at_gain = progress.evaluations();
      progress.seconds_at_gain = progress.seconds;
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock) throw;
      history_.rule_out(*point, failure.trial);
    }
  }

  double least_ns(const LaunchConfig& config, double best_ns) {
    double ns = std::exp(sampler_.sample(config));
    for (const double margin : kWorthAnotherSample) {
      if (ns < margin * best_ns) ns = std::min(ns, std::exp(sampler_.sample(config)));
    }
    return ns;
  }

  const Space& space_;
  Programs programs_;
  TrialHistory history_;
  Sampler sampler_;
  double control_ns_ = 0;
  Point best_;
  std::vector<Point> timed_;
};

}  // namespace

bool probe_case(Workload& workload, const Space& space, const CaseOptions& options,
                std::span<const LaunchConfig> settings, SearchProgress& progress) {
  continue_or_restart(options, progress);
  const std::optional<Point> control = space.point_of(workload.default_candidate());
  if (!control) return false;
  for (const Clock clock : {Clock::kDevice, Clock::kHost}) {
    Probe probe(workload, space, options, progress, clock);
    const std::optional<Fault> fault = probe.run(*control, settings, options.deadline);
    if (fault != Fault::kBadClock) return !fault;
  }
  return false;
}

}  // namespace lwstune::internal::inline tuner
