#include "tuner/case/tune_case.h"

#include <algorithm>
#include <cmath>

#include "tuner/case/exploration.h"
#include "tuner/case/winner_checks.h"
#include "tuner/measure/race.h"
#include "workloads/initial_design.h"

namespace lwstune::internal::inline tuner {
namespace {

// The race and the paired test get this share of a case's time, or these seconds if that is more.
// A short time is mostly searched all the same, unless their fewest launches need it.
constexpr double kFinalsShare = 0.04;
constexpr double kLeastFinalsSeconds = 0.3;
constexpr double kUsualMostFinalsShare = 0.3;
constexpr double kMostFinalsShare = 0.6;
constexpr double kFewestFinalsSamples = 30;
// The shortest stress test, with the check before it, takes about as long as this many checks.
constexpr double kFinalsChecks = 4;
// A control that cannot be found among this many is not there.
constexpr double kMostControlsTried = 100000;
// Of their usual time, for finalists that are all at the speed bound.
constexpr double kTiedRaceShare = 0.04;
constexpr double kTiedTestShare = 0.06;
// A shorter launch is soon made here, and one reading of it elsewhere would say too little.
constexpr double kSharedLaunchNs = 2e6;

// The wall time that the race, and then the paired test, may each take beyond their least rounds.
double final_seconds(Mode mode) {
  if (mode == Mode::kRapid) return 0.25;
  return mode == Mode::kNormal ? 1 : 3;
}

class CaseTuner {
 public:
  CaseTuner(Workload& workload, const CaseOptions& options, SearchProgress& progress)
      : workload_(workload),
        options_(options),
        progress_(progress),
        space_(workload.space()),
        programs_(workload, *space_),
        history_(workload, *space_, options, progress),
        checks_(workload, *space_, history_, options),
        random_(options.start.seed),
        design_(initial_design(*space_, options.start)) {}

  CaseResult run() {
    if (design_.empty()) return {};
    for (const LaunchConfig& config : std::exchange(progress_.to_retry, {})) {
      if (const std::optional<Point> point = candidate(config)) design_.push_back(*point);
    }
    if (options_.shared_builds != nullptr) design_.resize(1);
    start_builds();
    if (options_.shared_builds != nullptr) load_shared_builds(*options_.shared_builds);
    describe_space();
    // A failure outside the exploration takes one candidate out. What has been learned stays.
    std::optional<Entry> entry;
    while (!entry && !is_refused_) {
      const std::optional<Point> control = find_control();
      if (!control) break;
      try {
        entry = attempt(*control);
      } catch (const CandidateFailed& failure) {
        programs_.cancel();
        queued_.clear();
        progress_.exhausted = false;
        recover(failure);
      }
    }
    programs_.cancel();
    return {entry, history_.saw_bad_output(), space_->size(), review_};
  }

 private:
  std::optional<Point> candidate(const LaunchConfig& config) const {
    const std::optional<Point> point = space_->point_of(config);
    return point && space_->contains(*point) ? point : std::nullopt;
  }

  // Whether to time the default before building anything else, since it may be at the bound
  // already.
  bool is_default_first() const {
    return workload_.speed_bound() == SpeedBound::kCopy && programs_.compilers() > 1 &&
           options_.mode != Mode::kExhaustive && options_.stop_at != StopAt::kDeadline &&
           !options_.has_stored_entry;
  }

  // They build while the control is timed. A search that goes on has a model to choose by instead.
  void fill_compilers() {
    if (programs_.compilers() <= 1 || progress_.evaluations() > 1 ||
        options_.shared_builds != nullptr)
      return;
    if (options_.start.earlier.empty())
      queued_ = random_fill(*space_, design_, options_.start.seed, programs_.compilers());
    for (const Point& point : design_) programs_.queue(point);
    for (const Point& point : queued_) programs_.queue(point);
  }

  void wait_for_build(const Point& point) {
    programs_.queue(point);
    while (!programs_.has_been_built(point)) {
      if (const auto built = programs_.next({}))
        history_.set_build_seconds(built->point, built->seconds);
    }
  }

  void start_builds() {
    Point& first = design_.front();
    if (history_[first].is_rejected) return;
    programs_.queue(first);
    if (!is_default_first()) fill_compilers();
    wait_for_build(first);
    // The workload may lower the default's local size to fit its build.
    if (programs_.state(first) == Programs::State::kBuilt) {
      const Point fitted = space_->point_of(workload_.default_candidate()).value_or(first);
      std::erase(queued_, fitted);
      design_.erase(std::remove(design_.begin() + 1, design_.end(), fitted), design_.end());
      design_.front() = fitted;
    }
  }

  bool is_restricted() const {
    return options_.shared_builds != nullptr && options_.shared_builds->max_builds > 0;
  }
  bool may_win(const Point& point) const {
    return !is_restricted() || options_.shared_builds->has(space_->config_of(point));
  }

  // All, if none may win: a size must have an answer.
  std::vector<Point> allowed_ranking() const {
    std::vector<Point> ranking = history_.ranking();
    const auto others =
        std::ranges::stable_partition(ranking, [this](auto& one) { return may_win(one); });
    if (others.begin() != ranking.begin()) ranking.erase(others.begin(), others.end());
    return ranking;
  }

  // Those that may be finalists, and those that this size has not seen.
  void load_shared_builds(const SharedBuilds& shared) {
    constexpr size_t kMostLoaded = 12;
    const std::vector<Point> ranking = allowed_ranking();
    for (const Point& point : std::span(ranking).first(std::min(ranking.size(), kMostLoaded))) {
      if (shared.has(space_->config_of(point))) programs_.queue(point);
    }
    for (const Point& point : std::span(ranking).first(std::min(ranking.size(), kMostLoaded))) {
      if (programs_.state(point) == Programs::State::kPending) wait_for_build(point);
    }
    for (const LaunchConfig& setting : shared.settings) {
      const std::optional<Point> point = space_->point_like(setting);
      if (point && !history_.has_tried_setting(*point)) queued_.push_back(*point);
    }
  }

  // The default, or failing that any candidate that works.
  std::optional<Point> find_control() {
    if (std::optional<Point> control = find_control_among(design_)) return control;
    if (std::optional<Point> control = find_control_among(history_.ranking())) return control;
    // In a small space, all are tried before the case is given up.
    const double most =
        std::min(kMostControlsTried, StopRule(std::max(options_.mode, Mode::kNormal),
                                              space_->size().candidates, options_.stop_at)
                                         .patience());
    return find_control_among(space_->sample(static_cast<size_t>(most), random_));
  }

  std::optional<Point> find_control_among(const std::vector<Point>& points) {
    for (size_t i = 0; i < points.size() && history_.rejections() < options_.most_evaluations;
         ++i) {
      const Point& point = points[i];
      if (history_.is_ruled_out(point)) continue;
      programs_.queue(point);
      // After one failure, more are likely.
      for (size_t ahead = i + 1;
           i > 0 && ahead < std::min(points.size(), i + programs_.compilers()); ++ahead) {
        if (!history_.is_ruled_out(points[ahead])) programs_.queue(points[ahead]);
      }
      wait_for_build(point);
      if (const Trial failure = programs_.failure_of(point); !failure.ok()) {
        history_.rule_out(point, failure);
      } else if (history_[point].is_verified || verify_control(point)) {
        if (progress_.is_carried_over) place_among_earlier_times(point);
        history_.rebase_on(point);
        return point;
      }
    }
    return std::nullopt;
  }

  // An edit may have made a new setting the baseline, and the others' times still hold.
  void place_among_earlier_times(const Point& control) {
    if (history_[control].ratio || progress_.control_ns == 0) return;
    try {
      Sampler sampler(workload_, clock_);
      const DriftTracker drift(sampler, space_->config_of(control));
      history_.set_ratio(control, std::exp(drift.level()) / progress_.control_ns);
    } catch (const CandidateFailed&) {  // NOLINT(bugprone-empty-catch): its attempt will fail too
    }
  }

  // The winner from before an edit, if it still works.
  std::optional<Point> defender() {
    const std::optional<LaunchConfig>& config = options_.start.incumbent;
    std::optional<Point> point = config ? candidate(*config) : std::nullopt;
    if (!config || !point || !may_win(*point) || !history_.has_tried_setting(*point) ||
        history_.is_ruled_out(*point) ||
        (options_.shared_builds != nullptr && !options_.shared_builds->has(*config)) ||
        (options_.deadline.passed() && !programs_.has_been_built(*point)))
      return std::nullopt;
    wait_for_build(*point);
    return programs_.failure_of(*point).ok() &&
                   (history_[*point].is_verified || history_.verify(*point))
               ? point
               : std::nullopt;
  }

  // A driver may compile at a kernel's first launch, so only a second shows what a check costs.
  bool verify_control(const Point& point) {
    if (!history_.verify(point)) return false;
    return history_.checks_are_cheap() || options_.shared_builds != nullptr ||
           workload_.speed_bound() != SpeedBound::kNone || history_.verify(point);
  }

  void recover(const CandidateFailed& failure) {
    if (failure.trial.fault == Fault::kBadClock && clock_ == Clock::kDevice) {
      // Times from two clocks cannot be compared.
      clock_ = Clock::kHost;
      history_.forget_times();
      if (options_.on_bad_clock) options_.on_bad_clock(failure.trial);
    } else if (const std::optional<Point> point = space_->point_of(failure.config);
               point && std::ranges::count(workload_.copies(), failure.config) == 0) {
      history_.rule_out(*point, failure.trial);
      if (point == reported_) withdraw_best();
      if (history_.take_stress_failure()) {
        withdraw_best();
        checks_.weed_out();
        history_.take_stress_failure();
      }
    } else {
      copy_works_ = false;
    }
  }

  Deadline search_deadline(double sample_seconds) const {
    const double left = options_.deadline.left();
    if (!std::isfinite(left)) return {};
    const double usual = std::min({std::max(kFinalsShare * left, kLeastFinalsSeconds),
                                   kUsualMostFinalsShare * left, 2 * final_seconds(options_.mode)});
    const double needed =
        kFewestFinalsSamples * sample_seconds + kFinalsChecks * history_.check_seconds();
    return Deadline(left - std::min(std::max(usual, needed), kMostFinalsShare * left));
  }

  Deadline final_deadline(double share_of_rest) const {
    return Deadline(
        std::min(final_seconds(options_.mode), options_.deadline.left() * share_of_rest));
  }

  // The copy's time over the control's.
  double copy_ratio_of(const LaunchConfig& copy, const LaunchConfig& control, Sampler& sampler,
                       const DriftTracker& drift) {
    const double copy_level = std::min(sampler.sample(copy), sampler.sample(copy));
    if (!is_default_first() || std::exp(copy_level) >= kShortLaunchNs) {
      return std::exp(copy_level - drift.level());
    }
    // Many builds depend on it, and such samples are cheap and noisy.
    const PairedTest test =
        paired_test(sampler, control, control, copy, 0, options_.deadline, random_);
    return test.copy_ns / test.incumbent_ns;
  }

  // Returns whether the best candidates are tied at the bound.
  bool explore(const Point& control, const std::optional<LaunchConfig>& copy, Sampler& sampler,
               DriftTracker& drift) {
    const double bound_ratio =
        copy && workload_.speed_bound() == SpeedBound::kCopy
            ? copy_ratio_of(*copy, space_->config_of(control), sampler, drift)
            : 0;
    const double control_ns = std::exp(drift.level());
    workload_.expect_launches(control_ns * (bound_ratio > 0 ? std::min(bound_ratio, 1.0) : 1));
    if (control_ns >= kSharedLaunchNs && clock_ == Clock::kDevice && !options_.checks_all &&
        options_.mode != Mode::kExhaustive)
      workload_.let_others_time(space_->config_of(control));
    const bool default_will_do =
        is_default_first() &&
        StopRule::default_suffices({.bound_ratio = bound_ratio, .control_ns = control_ns});
    if (is_default_first() && !default_will_do) fill_compilers();
    Exploration exploration(*space_, programs_, history_, sampler, drift, options_,
                            {default_will_do ? std::vector<Point>{} : design_, queued_, bound_ratio,
                             [&](const std::optional<Point>& best) {
                               report_best(best.value_or(control), control, drift);
                             }});
    const bool builds_more = exploration.may_build();
    if (!builds_more) workload_.expect_no_more_builds();
    exploration.run(search_deadline(1e-9 * control_ns * sampler.launches()));
    if (builds_more) workload_.expect_no_more_builds();
    progress_.exhausted = exploration.is_exhausted();
    // The family's search has chosen the builds, and this one has at most had to leave some local
    // sizes untried.
    if (const SharedBuilds* shared = options_.shared_builds)
      progress_.converged =
          shared->has_converged &&
          (progress_.converged || !progress_.searches_local_size || is_restricted());
    return exploration.is_tied();
  }

  // With what does not depend on the final samples.
  Entry entry_for(const LaunchConfig& config, const DriftTracker& drift) const {
    constexpr double kMostCandidates = 9e18;
    return {.config = config,
            .origin = options_.origin,
            .mode = options_.mode,
            .finished = false,
            .date = date_now(),
            .drift = drift.drift(),
            .host_clock = clock_ == Clock::kHost,
            .candidates =
                std::max(progress_.evaluations(),
                         static_cast<int64_t>(std::min(progress_.candidates, kMostCandidates))),
            .evaluated = progress_.evaluations(),
            .rejected = reasons_by_label(progress_),
            .baseline_failed = review_.is_stand_in || history_[design_.front()].is_rejected};
  }

  void withdraw_best() {
    if (std::exchange(reported_, std::nullopt)) options_.on_best(std::nullopt);
  }

  void report_best(const Point& best, const Point& control, const DriftTracker& drift) {
    if (!options_.on_best || is_restricted() || !std::isfinite(options_.deadline.left())) return;
    if (review_.is_outvoted ||
        std::exchange(reviewed_rejections_, history_.rejections()) != history_.rejections())
      review_ = workload_.review();
    if (review_.is_outvoted) return withdraw_best();
    if (best == reported_ || history_.is_ruled_out(best) || !checks_.confirm_for_now(best)) return;
    reported_ = best;
    Entry entry = entry_for(space_->config_of(best), drift);
    entry.time_ns = std::exp(drift.level()) * history_[best].ratio.value_or(1);
    if (control == design_.front()) entry.default_time_ns = std::exp(drift.level());
    options_.on_best(entry);
  }

  // Empty if the control has proved wrong, or the baseline unfit to judge the others.
  std::optional<Entry> attempt(const Point& control) {
    const LaunchConfig incumbent = space_->config_of(control);
    Sampler sampler(workload_, clock_);
    DriftTracker drift(sampler, incumbent);
    progress_.control_ns = std::exp(drift.level());
    report_best(control, control, drift);
    std::optional<LaunchConfig> copy;
    if (copy_works_) copy = fastest_copy(sampler, workload_.copies(), search_deadline(0), random_);
    const bool tied = explore(control, copy, sampler, drift);
    review_ = checks_.review_baseline();
    is_refused_ = review_.is_outvoted;
    if (is_refused_) return std::nullopt;
    // Its late checks may have ruled out any candidate.
    if (history_.is_ruled_out(control)) return std::nullopt;

    const std::vector<Point> points = finalists(drift);
    std::vector<LaunchConfig> entrants;
    entrants.reserve(points.size());
    for (const Point& point : points) entrants.push_back(space_->config_of(point));
    progress_.control_ns = std::exp(drift.level());
    sampler.batch_for(progress_.control_ns * history_[points[0]].ratio.value_or(1) *
                      drift.single_factor());
    // Finalists that are all as fast as a copy would race to the last round for nothing.
    const Deadline race_deadline(final_deadline(0.5).left() * (tied ? kTiedRaceShare : 1));
    Point leader = points[race(sampler, entrants, race_deadline, random_)];
    const auto beats = [&](const Point& challenger, const Point& holder) {
      return challenger != holder &&
             paired_test(sampler, space_->config_of(challenger), space_->config_of(holder),
                         std::nullopt, drift.noise(), final_deadline(0.3), random_)
                 .challenger_wins;
    };
    const std::optional<Point> earlier_winner = defender();
    if (earlier_winner && !beats(leader, *earlier_winner)) leader = *earlier_winner;
    const LaunchConfig fastest = space_->config_of(leader);
    checks_.confirm(leader);
    report_best(leader, control, drift);
    const Deadline test_deadline(final_deadline(1).left() * (tied ? kTiedTestShare : 1));
    // A user's kernel has other buffers than the copy, which would push them out of the cache.
    const bool is_copy_apart = workload_.speed_bound() == SpeedBound::kNone;
    PairedTest test = paired_test(sampler, fastest, incumbent, is_copy_apart ? std::nullopt : copy,
                                  drift.noise(), test_deadline, random_);
    if (copy && is_copy_apart) test.copy_ns = typical_ns(sampler, *copy);
    drift.note(std::log(test.incumbent_ns));
    if (leader == earlier_winner && leader != control && !test.challenger_wins)
      test.challenger_wins = !beats(control, leader);
    if (!may_win(control) && may_win(leader)) test.challenger_wins = true;
    if (!test.challenger_wins) checks_.confirm(control);

    Entry entry = entry_for(test.challenger_wins ? fastest : incumbent, drift);
    entry.time_ns = test.challenger_wins ? test.challenger_ns : test.incumbent_ns;
    entry.default_time_ns = control == design_.front() ? test.incumbent_ns : 0;
    entry.copy_time_ns = test.copy_ns;
    entry.finished = progress_.exhausted || progress_.converged;
    if (is_restricted() && may_win(test.challenger_wins ? leader : control))
      entry.max_builds = static_cast<int64_t>(options_.shared_builds->max_builds);
    entry.samples = test.samples;
    entry.spread = test.spread;
    return entry;
  }

  // All that could be the fastest, given the noise, the most likely first.
  std::vector<Point> finalists(const DriftTracker& drift) const {
    std::vector<Point> ranked = allowed_ranking();
    const auto is_ready = [&](const Point& point) {
      return programs_.has_been_built(point) || history_[point].is_verified;
    };
    if (std::isfinite(options_.deadline.left()) && std::ranges::any_of(ranked, is_ready))
      std::erase_if(ranked, std::not_fn(is_ready));
    const double best = history_[ranked.front()].ratio.value_or(1);
    // A finalist is within this many standard errors of the best, and this share more.
    constexpr double kStandardErrors = 4;
    constexpr double kLeastCutoff = 1.03;
    // Below the ratio at which a candidate is not even sampled.
    constexpr double kMostCutoff = 1.9;
    // A race needs about this many rounds to separate a pair.
    constexpr double kRounds = 12;
    // Besides these, one more for each percent of uncertainty.
    constexpr double kUsualFinalists = 6;
    constexpr double kLeastFinalists = 3;
    constexpr double kMostFinalists = 24;
    const double uncertainty =
        kStandardErrors * drift.noise() / std::sqrt(drift.samples_needed()) + drift.drift();
    const double cutoff = best * std::min(kLeastCutoff + uncertainty, kMostCutoff);
    const double sample_seconds = 1e-9 * std::max(kSampleNs, std::exp(drift.level()) * best);
    const double affordable = final_deadline(0.5).left() / (kRounds * sample_seconds);
    const double most = std::clamp(std::min(affordable, kUsualFinalists + 100 * uncertainty),
                                   kLeastFinalists, kMostFinalists);
    ranked.resize(std::min(ranked.size(), static_cast<size_t>(std::ceil(most))));
    std::erase_if(ranked, [&](const Point& point) { return history_[point].ratio > cutoff; });
    return ranked;
  }

  // For those who read the search without its space.
  void describe_space() {
    const Point& first = design_.front();
    progress_.baseline = space_->config_of(first);
    progress_.has_variants = space_->best_guesses().size() > 1;
    progress_.searches_local_size =
        progress_.searches_local_size || space_->has_other_local_sizes(first);
  }

  Workload& workload_;
  const CaseOptions& options_;
  SearchProgress& progress_;
  SpacePtr space_;
  Programs programs_;
  TrialHistory history_;
  WinnerChecks checks_;
  std::mt19937_64 random_;
  std::vector<Point> design_;  // the default first
  std::vector<Point> queued_;
  Clock clock_ = Clock::kDevice;
  bool copy_works_ = true;
  bool is_refused_ = false;
  BaselineReview review_;
  // For the answer that stands if the search is stopped.
  std::optional<Point> reported_;
  int64_t reviewed_rejections_ = 0;
};

}  // namespace

double usable_seconds(double budget_seconds) {
  constexpr double kReserveShare = 0.05;
  constexpr double kMostReserveSeconds = 0.3;
  return budget_seconds - std::min(kReserveShare * budget_seconds, kMostReserveSeconds);
}

void continue_or_restart(const CaseOptions& options, SearchProgress& progress) {
  const bool is_deeper = options.mode > progress.mode;
  // An exhaustive search vouches for every time, and the others have not checked all of theirs.
  if (!progress.origin.matches(options.origin) || (is_deeper && options.mode == Mode::kExhaustive))
    progress = {};
  progress.origin = options.origin;
  progress.form = options.form;
  if (is_deeper) progress.converged = false;
  progress.mode = options.mode;
}

CaseResult tune_case(Workload& workload, const CaseOptions& options, SearchProgress& progress) {
  continue_or_restart(options, progress);
  return CaseTuner(workload, options, progress).run();
}

}  // namespace lwstune::internal::inline tuner
