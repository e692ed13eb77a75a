#include "tuner/case/tune_case.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "tuner/case/exploration.h"
#include "tuner/measure/race.h"
#include "workloads/initial_design.h"

namespace lwstune::internal {
namespace {

// Of a case's time; the rest is kept for the race and the paired test.
constexpr double kExplorationShare = 0.7;
// Of their usual time, for finalists that are all at the speed bound.
constexpr double kTiedRaceShare = 0.04;
constexpr double kTiedTestShare = 0.06;

// The wall time that the race, and then the paired test, may each take beyond their least rounds.
double final_seconds(Mode mode) {
  if (mode == Mode::kRapid) return 0.25;
  return mode == Mode::kNormal ? 1 : 3;
}

struct Explored {
  bool finished = false;
  bool tied = false;
};

class CaseTuner {
 public:
  CaseTuner(Workload& workload, const CaseOptions& options, SearchProgress& progress)
      : workload_(workload),
        options_(options),
        progress_(progress),
        pool_(workload),
        history_(workload, options, progress),
        random_(options.start.seed),
        search_deadline_(options.deadline.left() * kExplorationShare) {}

  CaseResult run() {
    if (pool_.size() == 0) return {};
    choose_first();
    // A failure outside the exploration takes one candidate out. What has been learned stays.
    while (const std::optional<size_t> control = find_control()) {
      try {
        const Entry entry = attempt(*control);
        return {entry, history_.saw_bad_output(), landscape()};
      } catch (const CandidateFailed& failure) {
        recover(failure);
      }
    }
    return {std::nullopt, history_.saw_bad_output(), landscape()};
  }

 private:
  // Whether to time the default before building anything else, since it may be at the bound
  // already. That saves a round only where several programs are built at once.
  bool is_default_first() const {
    return workload_.speed_bound() == SpeedBound::kCopy && pool_.parallel_builds() > 1 &&
           options_.mode != Mode::kExhaustive && !options_.has_stored_entry;
  }

  void choose_first() {
    InitialDesign design = initial_design(pool_.all(), options_.start);
    first_ = std::move(design.first);
    order_ = std::move(design.order);
    if (!history_.is_ruled_out(pool_[0])) {
      pool_.build(is_default_first() ? std::vector<size_t>{0} : order_);
    }
    default_ = pool_.obstacle(0).fault == Fault::kIllegal || pool_.obstacle(0).ok()
                   ? pool_.settle_default()
                   : 0;
    order_.front() = first_.front() = default_;
  }

  // The default, or failing that any candidate that works.
  std::optional<size_t> find_control() {
    const double most_failures = StopRule(options_.mode, pool_.size()).budget();
    for (auto at = order_.begin(); at != order_.end(); ++at) {
      const LaunchConfig& config = pool_[*at];
      if (history_.is_ruled_out(config)) continue;
      if (static_cast<double>(progress_.rejected.size()) > most_failures &&
          !history_.ratio(config)) {
        continue;
      }
      if (!pool_.is_built(*at)) pool_.build({at, order_.end()});
      if (const Trial obstacle = pool_.obstacle(*at); !obstacle.ok()) {
        history_.rule_out(config, obstacle);
      } else if (history_.is_verified(config) || history_.verify(config)) {
        rebase_on(config);
        return *at;
      }
    }
    return std::nullopt;
  }

  void rebase_on(const LaunchConfig& control) {
    if (const std::optional<double> base = history_.ratio(control)) {
      for (auto& [name, ratio] : progress_.ratios) ratio /= *base;
    } else {
      forget_times();
    }
    progress_.ratios[to_string(control)] = 1;
  }

  void forget_times() {
    progress_.ratios.clear();
    progress_.spent = static_cast<double>(progress_.rejected.size());
  }

  void recover(const CandidateFailed& failure) {
    if (failure.trial.fault == Fault::kBadClock && clock_ == Clock::kDevice) {
      // Times from two clocks cannot be compared.
      clock_ = Clock::kHost;
      forget_times();
      if (options_.on_bad_clock) options_.on_bad_clock(failure.trial);
    } else if (std::ranges::count(pool_.copies(), failure.config) > 0) {
      copy_works_ = false;
    } else {
      history_.rule_out(failure.config, failure.trial);
    }
  }

  Deadline final_deadline(double share_of_rest) const {
    return Deadline(
        std::min(final_seconds(options_.mode), options_.deadline.left() * share_of_rest));
  }

  // The copy's time over the control's.
  double copy_ratio_of(const LaunchConfig& copy, size_t control, Sampler& sampler,
                       const DriftTracker& drift) {
    const double copy_level = std::min(sampler.sample(copy), sampler.sample(copy));
    if (!is_default_first() || std::exp(copy_level) >= kShortLaunchNs) {
      return std::exp(copy_level - drift.level());
    }
    // A round of builds depends on it, and such samples are cheap and noisy.
    const PairedTest test =
        paired_test(sampler, pool_[control], pool_[control], copy, 0, search_deadline_, random_);
    return test.copy_ns / test.incumbent_ns;
  }

  Explored explore(size_t control, const std::optional<LaunchConfig>& copy, Sampler& sampler,
                   DriftTracker& drift) {
    const double copy_ratio = copy ? copy_ratio_of(*copy, control, sampler, drift) : 0;
    const double control_ns = std::exp(drift.level());
    const bool default_will_do =
        is_default_first() &&
        StopRule::default_suffices({.bound_ratio = copy_ratio, .control_ns = control_ns});
    if (is_default_first() && !default_will_do && !search_deadline_.passed()) {
      pool_.fill_first_round(order_);
      // The device may have slowed down meanwhile.
      Sampler(workload_, clock_).warm_up(pool_[control]);
    }
    Exploration exploration(pool_, history_, sampler, drift, options_,
                            default_will_do ? std::vector<size_t>{} : first_, copy_ratio);
    const double shortest_ns = control_ns * (copy ? std::min(copy_ratio, 1.0) : 1);
    const bool builds_more = exploration.may_build();
    if (!builds_more) workload_.expect_no_more_builds(shortest_ns);
    const bool finished = exploration.run(search_deadline_);
    if (builds_more) workload_.expect_no_more_builds(shortest_ns);
    return {finished, exploration.is_tied()};
  }

  Entry attempt(size_t control) {
    Sampler sampler(workload_, clock_);
    DriftTracker drift(sampler, pool_[control]);
    std::optional<LaunchConfig> copy;
    if (copy_works_) copy = fastest_copy(sampler, pool_.copies(), search_deadline_, random_);
    const auto [finished, tied] = explore(control, copy, sampler, drift);

    const std::vector<LaunchConfig> entrants = finalists(drift);
    control_ns_ = std::exp(drift.level());
    sampler.batch_for(control_ns_ * history_.ratio(entrants[0]).value_or(1) *
                      drift.single_factor());
    // Finalists that are all as fast as a copy would race to the last round for nothing.
    const Deadline race_deadline(final_deadline(0.5).left() * (tied ? kTiedRaceShare : 1));
    const LaunchConfig& fastest = entrants[race(sampler, entrants, race_deadline, random_)];
    if (!history_.is_verified(fastest) || history_.checks_are_cheap()) {
      if (Trial trial = workload_.check(fastest); !trial.ok()) {
        throw CandidateFailed(fastest, std::move(trial));
      }
    }
    const Deadline test_deadline(final_deadline(1).left() * (tied ? kTiedTestShare : 1));
    const PairedTest test =
        paired_test(sampler, fastest, pool_[control], copy, drift.noise(), test_deadline, random_);
    drift.note(std::log(test.incumbent_ns));

    const auto tried = std::ssize(progress_.ratios) + std::ssize(progress_.rejected);
    return {.config = test.challenger_wins ? fastest : pool_[control],
            .source_hash = options_.source_hash,
            .case_hash = options_.case_hash,
            .time_ns = test.challenger_wins ? test.challenger_ns : test.incumbent_ns,
            .default_time_ns = control == default_ ? test.incumbent_ns : 0,
            .copy_time_ns = test.copy_ns,
            .mode = options_.mode,
            .finished = finished,
            .date = fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr))),
            .samples = test.samples,
            .spread = test.spread,
            .drift = drift.drift(),
            .host_clock = clock_ == Clock::kHost,
            .candidates = std::max(tried, legal_candidates()),
            .evaluated = tried,
            .rejected = progress_.rejected};
  }

  // All that could be the fastest, given the noise, the most likely first.
  std::vector<LaunchConfig> finalists(const DriftTracker& drift) const {
    const std::vector<std::pair<double, size_t>> ranked = history_.ranking(pool_.all());
    // A finalist is within this many standard errors of the best, and this share more.
    constexpr double kStandardErrors = 4;
    constexpr double kLeastReach = 1.03;
    // Below the ratio at which a candidate is not even sampled.
    constexpr double kMostReach = 1.9;
    // A race needs about this many rounds to part a pair.
    constexpr double kRounds = 12;
    // Besides these, one more for each percent of doubt.
    constexpr double kUsualFinalists = 6;
    constexpr double kLeastFinalists = 3;
    constexpr double kMostFinalists = 24;
    const double doubt =
        kStandardErrors * drift.noise() / std::sqrt(drift.samples_needed()) + drift.drift();
    const double reach = ranked.front().first * std::min(kLeastReach + doubt, kMostReach);
    const double sample_seconds =
        1e-9 * std::max(kSampleNs, std::exp(drift.level()) * ranked.front().first);
    const double affordable = final_deadline(0.5).left() / (kRounds * sample_seconds);
    const double most = std::clamp(std::min(affordable, kUsualFinalists + 100 * doubt),
                                   kLeastFinalists, kMostFinalists);
    std::vector<LaunchConfig> entrants;
    for (const auto& [ratio, i] : ranked) {
      if (ratio <= reach && static_cast<double>(entrants.size()) < most)
        entrants.push_back(pool_[i]);
    }
    return entrants;
  }

  int64_t legal_candidates() const {
    int64_t count = 0;
    for (size_t i = 0; i < pool_.size(); ++i) {
      if (pool_.obstacle(i).fault != Fault::kIllegal && !pool_.looks_too_large(i)) ++count;
    }
    return count;
  }

  Landscape landscape() const {
    Landscape landscape;
    for (const LaunchConfig& config : pool_.all()) {
      const std::optional<double> ratio = history_.ratio(config);
      if (!ratio && !progress_.rejected.contains(to_string(config))) continue;
      landscape.candidates.push_back(config);
      landscape.times_ms.push_back(ratio ? std::optional(*ratio * control_ns_ * 1e-6)
                                         : std::nullopt);
    }
    return landscape;
  }

  Workload& workload_;
  const CaseOptions& options_;
  SearchProgress& progress_;
  CandidatePool pool_;
  TrialHistory history_;
  std::mt19937_64 random_;
  Deadline search_deadline_;
  std::vector<size_t> first_;
  std::vector<size_t> order_;
  size_t default_ = 0;
  Clock clock_ = Clock::kDevice;
  bool copy_works_ = true;
  double control_ns_ = 0;
};

}  // namespace

CaseResult tune_case(Workload& workload, const CaseOptions& options, SearchProgress& progress) {
  const std::string hash = options.source_hash + options.case_hash;
  if (progress.source_hash != hash) progress = {.source_hash = hash};
  progress.mode = options.mode;
  return CaseTuner(workload, options, progress).run();
}

}  // namespace lwstune::internal
