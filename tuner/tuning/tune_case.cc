#include "tuner/tuning/tune_case.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "tuner/measure/race.h"
#include "tuner/tuning/exploration.h"
#include "tuner/workload/opening.h"

namespace lwstune::internal {
namespace {

// A short launch that is this close to a copy is not worth a round of builds.
constexpr double kLevelWithCopy = 0.04;

// The wall time that the race, and then the confirmation, may each take beyond their least rounds.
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
        ledger_(workload, options, progress),
        random_(options.seed),
        search_deadline_(options.deadline.left() * 0.7) {}

  CaseResult run() {
    if (pool_.size() == 0) return {};
    choose_first();
    // A failure outside the exploration takes one candidate out. What has been learned stays.
    while (const std::optional<size_t> anchor = find_anchor()) {
      try {
        const Entry entry = attempt(*anchor);
        return {entry, ledger_.saw_bad_output(), landscape()};
      } catch (const CandidateFailed& failure) {
        recover(failure);
      }
    }
    return {std::nullopt, ledger_.saw_bad_output(), landscape()};
  }

 private:
  void choose_first() {
    Opening opening = opening_of(pool_.all(), options_.hints, options_.seed);
    first_ = std::move(opening.first);
    order_ = std::move(opening.order);
    if (!ledger_.is_ruled_out(pool_[0])) {
      pool_.build(options_.default_first ? std::vector<size_t>{0} : order_);
    }
    default_ = pool_.obstacle(0).fault == Fault::kIllegal || pool_.obstacle(0).ok()
                   ? pool_.settle_default()
                   : 0;
    order_.front() = first_.front() = default_;
  }

  // The default, or failing that any candidate that works.
  std::optional<size_t> find_anchor() {
    const double most_failures = evaluation_budget(options_.mode, pool_.size());
    for (auto at = order_.begin(); at != order_.end(); ++at) {
      const LaunchConfig& config = pool_[*at];
      if (ledger_.is_ruled_out(config)) continue;
      if (static_cast<double>(progress_.rejected.size()) > most_failures &&
          !ledger_.ratio(config)) {
        continue;
      }
      if (!pool_.is_built(*at)) pool_.build({at, order_.end()});
      if (const Trial obstacle = pool_.obstacle(*at); !obstacle.ok()) {
        ledger_.rule_out(config, obstacle);
      } else if (ledger_.is_verified(config) || ledger_.verify(config)) {
        rebase_on(config);
        return *at;
      }
    }
    return std::nullopt;
  }

  void rebase_on(const LaunchConfig& anchor) {
    if (const std::optional<double> base = ledger_.ratio(anchor)) {
      for (auto& [name, ratio] : progress_.ratios) ratio /= *base;
    } else {
      forget_times();
    }
    progress_.ratios[to_string(anchor)] = 1;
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
      ledger_.rule_out(failure.config, failure.trial);
    }
  }

  Deadline final_deadline(double share_of_rest) const {
    return Deadline(
        std::min(final_seconds(options_.mode), options_.deadline.left() * share_of_rest));
  }

  // The copy's time over the anchor's.
  double copy_ratio_of(const LaunchConfig& copy, size_t anchor, Sampler& sampler,
                       const Pace& pace) {
    const double copy_level = std::min(sampler.sample(copy), sampler.sample(copy));
    if (!options_.default_first || std::exp(copy_level) >= kShortLaunchNs) {
      return std::exp(copy_level - pace.level());
    }
    // A round of builds hangs on it, and such samples are cheap and noisy.
    const Duel duel =
        confirm(sampler, pool_[anchor], pool_[anchor], copy, 0, search_deadline_, random_);
    return duel.copy_ns / duel.holder_ns;
  }

  Explored explore(size_t anchor, const std::optional<LaunchConfig>& copy, Sampler& sampler,
                   Pace& pace) {
    const double copy_ratio = copy ? copy_ratio_of(*copy, anchor, sampler, pace) : 0;
    const bool is_short =
        std::exp(pace.level()) * (copy ? std::min(copy_ratio, 1.0) : 1) < kShortLaunchNs;
    const bool default_will_do =
        options_.default_first && is_short && std::abs(copy_ratio - 1) < kLevelWithCopy;
    if (options_.default_first && !default_will_do && !search_deadline_.passed()) {
      pool_.fill_first_round(order_);
      // The device may have slowed down meanwhile.
      Sampler(workload_, clock_).warm_up(pool_[anchor]);
    }
    Exploration exploration(pool_, ledger_, sampler, pace, options_,
                            default_will_do ? std::vector<size_t>{} : first_, copy_ratio);
    const bool lends = !is_short && options_.lend_compilers;
    const bool needs_compilers = exploration.may_build();
    if (lends && !needs_compilers) options_.lend_compilers();
    const bool finished = exploration.run(search_deadline_);
    if (lends && needs_compilers) options_.lend_compilers();
    return {finished, exploration.is_tied()};
  }

  Entry attempt(size_t anchor) {
    Sampler sampler(workload_, clock_);
    Pace pace(sampler, pool_[anchor]);
    std::optional<LaunchConfig> copy;
    if (copy_works_) copy = fastest_copy(sampler, pool_.copies(), search_deadline_, random_);
    const auto [finished, tied] = explore(anchor, copy, sampler, pace);

    const std::vector<LaunchConfig> field = finalists(pace);
    anchor_ns_ = std::exp(pace.level());
    sampler.batch_for(anchor_ns_ * ledger_.ratio(field[0]).value_or(1) * pace.single_factor());
    // Finalists that are all as fast as a copy would race to the last round for nothing.
    const Deadline race_deadline(final_deadline(0.5).left() * (tied ? 0.04 : 1));
    const LaunchConfig& fastest = field[race(sampler, field, race_deadline, random_)];
    if (!ledger_.is_verified(fastest) || ledger_.checks_are_cheap()) {
      if (Trial trial = workload_.check(fastest); !trial.ok()) {
        throw CandidateFailed(fastest, std::move(trial));
      }
    }
    const Deadline duel_deadline(final_deadline(1).left() * (tied ? 0.06 : 1));
    const Duel duel =
        confirm(sampler, fastest, pool_[anchor], copy, pace.noise(), duel_deadline, random_);
    pace.note(std::log(duel.holder_ns));

    const auto tried = std::ssize(progress_.ratios) + std::ssize(progress_.rejected);
    return {.config = duel.challenger_wins ? fastest : pool_[anchor],
            .source_hash = options_.source_hash,
            .case_hash = options_.case_hash,
            .time_ns = duel.challenger_wins ? duel.challenger_ns : duel.holder_ns,
            .default_time_ns = anchor == default_ ? duel.holder_ns : 0,
            .copy_time_ns = duel.copy_ns,
            .mode = options_.mode,
            .finished = finished,
            .date = fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr))),
            .samples = duel.samples,
            .spread = duel.spread,
            .drift = pace.drift(),
            .host_clock = clock_ == Clock::kHost,
            .candidates = std::max(tried, legal_candidates()),
            .evaluated = tried,
            .rejected = progress_.rejected};
  }

  // All that could be the fastest, given the noise, the most likely first.
  std::vector<LaunchConfig> finalists(const Pace& pace) const {
    const std::vector<std::pair<double, size_t>> ranked = ledger_.ranking(pool_.all());
    const double doubt = 4 * pace.noise() / std::sqrt(pace.samples_needed()) + pace.drift();
    const double reach = ranked.front().first * std::min(1.03 + doubt, 1.9);
    const double sample_seconds =
        std::max(200e-6, 1e-9 * std::exp(pace.level()) * ranked.front().first);
    const double affordable = final_deadline(0.5).left() / (12 * sample_seconds);
    const double most = std::clamp(std::min(affordable, 6 + 100 * doubt), 3.0, 24.0);
    std::vector<LaunchConfig> field;
    for (const auto& [ratio, i] : ranked) {
      if (ratio <= reach && static_cast<double>(field.size()) < most) field.push_back(pool_[i]);
    }
    return field;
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
      const std::optional<double> ratio = ledger_.ratio(config);
      if (!ratio && !progress_.rejected.contains(to_string(config))) continue;
      landscape.candidates.push_back(config);
      landscape.times_ms.push_back(ratio ? std::optional(*ratio * anchor_ns_ * 1e-6)
                                         : std::nullopt);
    }
    return landscape;
  }

  Workload& workload_;
  const CaseOptions& options_;
  SearchProgress& progress_;
  CandidatePool pool_;
  Ledger ledger_;
  std::mt19937_64 random_;
  Deadline search_deadline_;
  std::vector<size_t> first_;
  std::vector<size_t> order_;
  size_t default_ = 0;
  Clock clock_ = Clock::kDevice;
  bool copy_works_ = true;
  double anchor_ns_ = 0;
};

}  // namespace

CaseResult tune_case(Workload& workload, const CaseOptions& options, SearchProgress& progress) {
  const std::string hash = options.source_hash + options.case_hash;
  if (progress.source_hash != hash) progress = {.source_hash = hash};
  progress.mode = options.mode;
  return CaseTuner(workload, options, progress).run();
}

}  // namespace lwstune::internal
