#include "tuner/case/exploration.h"

#include <algorithm>
#include <cmath>

namespace lwstune::internal::inline tuner {
namespace {

// A build also opens its program's other local sizes. So those are charged this share of one.
constexpr double kBuildShareForALocalSize = 0.125;
// Where nothing has a cost yet, all should have the same.
constexpr double kLeastCostSeconds = 1e-6;
// The worker's own build can be given up only by ending the worker. So near the deadline it starts
// one only if there is time for it to take this much longer than predicted.
constexpr double kBuildTimeMargin = 1.3;
// Of the winners of earlier runs, this many are built and checked again, so that they can race.
constexpr size_t kEarlierWinners = 3;
// Of the bound's time.
constexpr double kClearlyBelowBound = 0.95;

// Then it pays to think longer about each.
bool has_slow_builds(const SearchProgress& progress) {
  constexpr double kSlowBuildSeconds = 0.1;
  return std::ranges::any_of(progress.build_seconds,
                             [](const auto& build) { return build.second >= kSlowBuildSeconds; });
}

}  // namespace

Exploration::Exploration(const Space& space, Programs& programs, TrialHistory& history,
                         Sampler& sampler, DriftTracker& drift, const CaseOptions& options,
                         Start start)
    : space_(space),
      programs_(programs),
      history_(history),
      progress_(history.progress()),
      drift_(drift),
      options_(options),
      start_(std::move(start)),
      stop_rule_(options.mode, space.size().candidates, options.stop_at),
      search_(space, options.start.seed + (progress_.evaluations() - history.rejections()),
              options.start.earlier,
              start_.bound_ratio == 0 && options.shared_builds == nullptr &&
                  has_slow_builds(progress_)),
      screening_(space, history, sampler, drift,
                 options.checks_all || options.mode == Mode::kExhaustive,
                 [this](const Point& point, double ratio) { note_ratio(point, ratio); }),
      earlier_seconds_(progress_.seconds) {
  for (const auto& [point, record] : history.records()) {
    if (record.is_illegal) search_.close(point);
    if (record.ratio || record.is_rejected) search_.tell(point, record.ratio);
    ratio_at_gain_ = std::min(ratio_at_gain_, record.ratio.value_or(1));
  }
  double longest_build = 0;
  for (const auto& [point, seconds] : history.builds()) {
    earlier_builds_[key_of(program_of(point))] = seconds;
    search_.tell_build(point, seconds);
    longest_build = std::max(longest_build, seconds);
  }
  std::vector<Point> earlier = history.ranking();
  for (size_t i = 0; i < earlier.size() && options.shared_builds == nullptr; ++i) {
    const TrialHistory::Record record = history[earlier[i]];
    const bool may_win = i < kEarlierWinners && record.ratio < 1 - StopRule::kLeastGain;
    if (may_win ? !record.is_verified : options.checks_all && !history.is_checked(earlier[i]))
      take(earlier[i]);
  }
  // The design ignores costs, so every rerun would spend its whole budget on the same build.
  if (kBuildTimeMargin * longest_build > options.deadline.left()) start_.design.clear();
  for (const std::vector<Point>* points : {&start_.design, &start_.queued}) {
    for (const Point& point : *points) {
      if (!history[point].ratio && !history.is_ruled_out(point) && may_take_more()) take(point);
    }
  }
}

void Exploration::run(const Deadline& deadline) {
  while (options_.shared_builds == nullptr || options_.shared_builds->is_last_turn) {
    // Short launches come in bursts of faster and slower ones. A best that seems to beat the bound
    // reopens the whole search, so it must not be luck.
    if (std::exp(drift_.level()) < kShortLaunchNs)
      screening_.confirm_below(kClearlyBelowBound * start_.bound_ratio);
    progress_.seconds = earlier_seconds_ + watch_.seconds();
    const SearchState now = state();
    const bool is_past_design = std::ranges::none_of(taken_, [this](const Point& point) {
      return history_[point].ratio || std::ranges::count(start_.design, point) > 0;
    });
    if (is_past_design) progress_.converged = progress_.converged || stop_rule_.has_converged(now);
    if ((is_past_design && stop_rule_.should_stop(now)) || deadline.passed()) break;
    report_progress(now, deadline);
    if (!step(now, deadline)) {
      // Whatever is left is not worth a build, or cannot be found.
      progress_.converged = progress_.converged || (!skipped_a_slow_build_ && may_take_more() &&
                                                    options_.mode != Mode::kExhaustive);
      break;
    }
  }
  programs_.cancel();
  screening_.read_drift();
}

// Returns false when there is nothing left to do.
bool Exploration::step(const SearchState& now, const Deadline& deadline) {
  skipped_a_slow_build_ = false;
  if (programs_.compilers() > 1) {
    while (has_room()) {
      const std::optional<Point> point = propose(Among::kUnbuilt, now, deadline);
      if (!point) break;
      take(*point);
    }
  }
  const auto ready = std::ranges::find_if(
      taken_, [this](const Point& point) { return programs_.has_been_built(point); });
  if (ready != taken_.end()) {
    const Point point = std::move(*ready);
    taken_.erase(ready);
    evaluate(point);
    return true;
  }
  if (programs_.compilers() > 1 && collect_build(Deadline(0))) return true;
  if (programs_.compilers() > 1 || taken_.empty()) {
    const std::optional<Point> point = propose(
        stop_rule_.wants_only_new_programs(now) ? Among::kUnbuilt : Among::kAll, now, deadline);
    if (point && (programs_.has_been_built(*point) || has_room())) {
      take(*point);
      return true;
    }
  }
  if (taken_.empty()) return false;
  // A long pause is when a device changes its clock.
  if (programs_.compilers() == 1) screening_.read_drift_if_cheap();
  if (!collect_build(deadline) && programs_.compilers() == 1) {
    // It took at least this long, so a later run should try others first.
    history_.set_build_seconds(taken_.front(),
                               earlier_seconds_ + watch_.seconds() - progress_.seconds);
  }
  return true;
}

bool Exploration::may_take_more() const {
  return progress_.evaluations() + std::ssize(taken_) < options_.most_evaluations;
}

// One more than the compilers may wait for the device. More would be chosen on older knowledge.
bool Exploration::has_room() const {
  return programs_.pending() < programs_.compilers() && taken_.size() <= programs_.compilers();
}

std::optional<Point> Exploration::propose(Among among, const SearchState& now,
                                          const Deadline& deadline) {
  if (!may_take_more()) return std::nullopt;
  const bool building = stop_rule_.may_build(now);
  const auto compilers = static_cast<double>(std::max<size_t>(1, programs_.compilers()));
  const double longest_build = deadline.left() / (compilers == 1 ? kBuildTimeMargin : 1);
  const double evaluation =
      kLeastCostSeconds +
      evaluation_seconds_ / static_cast<double>(std::max<size_t>(1, evaluations_));
  const double when_built =
      evaluation + kBuildShareForALocalSize * programs_.mean_build_seconds() / compilers;
  return search_.propose([&](const Candidate& candidate) -> std::optional<double> {
    const Programs::State state = programs_.state(candidate.program);
    if (state != Programs::State::kUnbuilt) {
      if (among == Among::kUnbuilt || state == Programs::State::kPending) return std::nullopt;
      return state == Programs::State::kFailed ? INFINITY : when_built;
    }
    if (!building || options_.shared_builds != nullptr) return std::nullopt;
    // The model blurs what an earlier run has seen.
    const auto earlier = earlier_builds_.find(candidate.program);
    if (candidate.build_seconds > longest_build ||
        (earlier != earlier_builds_.end() && earlier->second > longest_build)) {
      skipped_a_slow_build_ = true;
      return std::nullopt;
    }
    if (programs_.looks_too_large(candidate.point)) return INFINITY;
    return std::max(when_built, evaluation + candidate.build_seconds / compilers);
  });
}

void Exploration::take(const Point& point) {
  search_.take(point);
  programs_.queue(point);
  taken_.push_back(point);
}

bool Exploration::collect_build(const Deadline& deadline) {
  // No candidate is waiting for the device here, so none loses its program.
  if (programs_.has_too_many()) {
    screening_.read_drift();
    programs_.release_slowest(history_.ranking());
  }
  const std::optional<Programs::Built> built = programs_.next(deadline);
  if (!built) return false;
  history_.set_build_seconds(built->point, built->seconds);
  search_.tell_build(built->point, history_.build_seconds(built->point).value_or(0));
  if (built->ratio_elsewhere > 0) ratios_elsewhere_[built->point] = built->ratio_elsewhere;
  const uint64_t program = key_of(program_of(built->point));
  std::vector<Point> illegal;
  for (const Candidate& candidate : search_.open()) {
    if (candidate.program == program &&
        programs_.failure_of(candidate.point).fault == Fault::kIllegal)
      illegal.push_back(candidate.point);
  }
  for (const Point& point : illegal) {
    history_.rule_out(point, {Fault::kIllegal});
    search_.close(point);
  }
  return true;
}

void Exploration::evaluate(const Point& point) {
  const Stopwatch watch;
  const double best_before = screening_.best_ratio();
  if (const Trial failure = programs_.failure_of(point); !failure.ok()) {
    history_.rule_out(point, failure);
  } else if (history_[point].ratio) {
    screening_.verify(point);
  } else {
    const auto timed = ratios_elsewhere_.extract(point);
    if (!timed || !screening_.accept(point, timed.mapped())) screening_.evaluate(point);
    ++evaluations_;
    evaluation_seconds_ += watch.seconds();
  }
  // One that does not fit the device has cost a build too.
  if (history_.is_ruled_out(point)) search_.tell(point, std::nullopt);
  if (screening_.best_ratio() < best_before && history_[point].is_verified) best_ = point;
  start_.on_best(best_);
}

void Exploration::note_ratio(const Point& point, double ratio) {
  search_.tell(point, ratio);
  // A gain that drift made up must not hide the real ones after it.
  if (point == point_at_gain_) ratio_at_gain_ = std::min(ratio, 1.0);
  if (ratio >= (1 - StopRule::kLeastGain) * ratio_at_gain_) return;
  ratio_at_gain_ = ratio;
  point_at_gain_ = point;
  progress_.evaluations_at_gain = progress_.evaluations();
  progress_.programs_at_gain = std::ssize(progress_.build_seconds);
  progress_.seconds_at_gain = earlier_seconds_ + watch_.seconds();
}

SearchState Exploration::state() const {
  const auto since = [](int64_t now, int64_t then) {
    return static_cast<size_t>(std::max<int64_t>(0, now - then));
  };
  SearchState state{
      .evaluations = static_cast<size_t>(progress_.evaluations()),
      .evaluations_since_gain = since(progress_.evaluations(), progress_.evaluations_at_gain),
      .programs_since_gain = since(std::ssize(progress_.build_seconds), progress_.programs_at_gain),
      .seconds = progress_.seconds,
      .seconds_for_rest = INFINITY,
      .best_ratio = screening_.best_ratio(),
      .bound_ratio = start_.bound_ratio,
      .control_ns = std::exp(drift_.level()),
      .noise = drift_.noise(),
      .builds = programs_.builds() + programs_.pending(),
      .has_initial_design = !start_.design.empty()};
  // These take a while, and matter only from here.
  if (static_cast<double>(state.evaluations_since_gain) >= stop_rule_.patience()) {
    state.has_unbuilt_programs =
        std::ranges::any_of(search_.open(), [this](const Candidate& candidate) {
          return programs_.state(candidate.program) == Programs::State::kUnbuilt;
        });
    if (search_.sees_all()) state.seconds_for_rest = seconds_for_rest();
  }
  return state;
}

double Exploration::seconds_for_rest() const {
  std::unordered_set<uint64_t> unbuilt;
  double build_seconds = 0;
  for (const Candidate& candidate : search_.open()) {
    if (programs_.state(candidate.program) == Programs::State::kUnbuilt &&
        unbuilt.insert(candidate.program).second) {
      build_seconds += candidate.build_seconds;
    }
  }
  return build_seconds / static_cast<double>(std::max<size_t>(1, programs_.compilers())) +
         evaluation_seconds_ * static_cast<double>(search_.open().size()) /
             static_cast<double>(std::max<size_t>(1, evaluations_));
}

void Exploration::report_progress(const SearchState& now, const Deadline& deadline) const {
  if (!options_.on_step) return;
  double planned = space_.size().candidates;
  if (options_.stop_at == StopAt::kConvergence) {
    planned = std::min(planned,
                       static_cast<double>(progress_.evaluations_at_gain) + stop_rule_.patience());
  }
  const double by_time = watch_.seconds() / (watch_.seconds() + deadline.left());
  options_.on_step(
      std::min(1.0, std::max(by_time, static_cast<double>(now.evaluations) / planned)));
}

}  // namespace lwstune::internal::inline tuner
