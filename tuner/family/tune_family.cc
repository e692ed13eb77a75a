#include "tuner/family/tune_family.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tuner/case/probe.h"

namespace lwstune::internal::inline tuner {
namespace {

// For the first answer of each size, which is its default.
constexpr double kFirstAnswerSeconds = 0.02;
// The last turn of a size is given this much beyond what its first answer or a visit took, or the
// share of the time below if that is more. Its local sizes are searched there too.
constexpr double kRaceSeconds = 0.05;
constexpr double kLastTurnsShare = 0.15;
constexpr double kLastTurnsShareForLocalSizes = 0.4;
constexpr double kMostLastTurnsShare = 0.6;
// Without a deadline the search ends after this many builds, and two for each compiler, that have
// not made the sizes this much faster on average.
constexpr double kLeastMeanGain = 0.005;
constexpr size_t kRapidPatience = 12;
constexpr size_t kNormalPatience = 40;
// The model is fitted again after this many times as long as a fit takes.
constexpr double kRestForAFit = 6;
// With one compiler, so many are built between two rounds that visits take about this share.
constexpr double kVisitsShare = 0.2;
constexpr double kMostBuildsForARound = 8;
// Past this many builds, those that are not among any size's best are freed.
constexpr size_t kUsualKeptBuilds = 256;
constexpr size_t kKeptForASize = 24;
// Every trial is stored, so the search ends at this many, unless it has made few builds.
constexpr size_t kMostFamilyTrials = 500000;
constexpr size_t kFewBuilds = 500;

std::optional<LaunchConfig> best_setting(const SearchProgress& search) {
  const auto best = std::ranges::min_element(search.trials, {}, [](const auto& one) {
    return one.second.ok() ? one.second.ratio : INFINITY;
  });
  if (best == search.trials.end() || !best->second.ok()) return std::nullopt;
  return setting_of(best->first);
}

class FamilyTuner {
 public:
  FamilyTuner(FamilyWorkload& workload, const FamilyOptions& options,
              std::vector<FamilyMember>& members)
      : workload_(workload),
        options_(options),
        members_(members),
        model_(members, options.seed),
        visits_(members.size()) {}

  void run() {
    recall_earlier_runs();
    for (size_t i = 0; i < members_.size(); ++i) {
      if (!members_[i].winner && !members_[i].is_drawn) give_first_answer(i);
    }
    while (!search_deadline().passed() && make_a_round()) {
      note_gain();
      retire_slow_builds();
    }
    give_last_turns();
  }

 private:
  struct Visits {
    size_t builds_seen = 0;
    std::optional<LaunchConfig> best{};
    bool can_be_timed = true;
    double turn_seconds = 0;  // of its first answer, or else of its last visit
    bool has_had_a_turn = false;
    double earlier_seconds = 0;  // of its search, in other runs
  };

  bool has_deadline() const { return std::isfinite(whole_seconds_); }

  // Their winners are built first, with those of similar cases, and nothing else that has been
  // tried at every size.
  void recall_earlier_runs() {
    builds_.has_converged =
        has_deadline() && std::ranges::all_of(members_, [this](const FamilyMember& one) {
          return one.search.converged && one.search.mode >= options_.mode;
        });
    std::map<LaunchConfig, size_t> wins;
    std::map<LaunchConfig, size_t> hinted;
    std::map<LaunchConfig, std::set<size_t>> tried_at;
    for (size_t i = 0; i < members_.size(); ++i) {
      const auto& trials = members_[i].search.trials;
      visits_[i].earlier_seconds = members_[i].search.seconds;
      if (members_[i].winner) ++wins[setting_of(*members_[i].winner)];
      if (const auto best = best_setting(members_[i].search)) ++wins[*best];
      for (const LaunchConfig& hint : members_[i].hints) ++hinted[setting_of(hint)];
      for (const auto& [config, trial] : trials) tried_at[setting_of(config)].insert(i);
    }
    for (const auto& [setting, sizes] : tried_at) {
      if (sizes.size() == members_.size()) model_.take(setting);
    }
    for (const auto& [setting, count] : hinted) {
      if (!model_.is_taken(setting)) wins[setting] += count;
    }
    for (const auto& [setting, count] : wins) {
      model_.take(setting);
      wanted_.push_back(setting);
    }
    std::ranges::stable_sort(wanted_, std::greater(),
                             [&](const LaunchConfig& one) { return wins[one]; });
  }

  // A size that fails here takes no further part, until its own turn says why.
  void unless_it_fails(size_t member, const std::function<void()>& step) {
    const std::optional<Error> failure = failure_of(step);
    if (!failure) return;
    if (failure->code() == StatusCode::kIoError) throw Error(*failure);
    leave_out(member);
  }

  void leave_out(size_t member) {
    visits_[member].can_be_timed = false;
    members_[member].space = nullptr;
    open_.reset();
  }

  void add_build(const LaunchConfig& setting) {
    built_.push_back(setting);
    builds_.settings.push_back(setting);
  }

  Workload& open(size_t member) {
    Workload& workload = workload_.open(member);
    if (!members_[member].space) members_[member].space = workload.space();
    open_ = member;
    LaunchConfig first = setting_of(workload.default_candidate());
    model_.take(first);
    std::erase(wanted_, first);
    if (std::ranges::count(pending_, first) == 0 && defaults_.insert(first).second &&
        !builds_.has(first))
      add_build(first);
    const Space& space = *members_[member].space;
    for (const Point& guess : space.best_guesses()) {
      LaunchConfig setting = setting_of(space.config_of(guess));
      if (model_.is_taken(setting)) continue;
      model_.take(setting);
      wanted_.push_back(std::move(setting));
    }
    return workload;
  }

  void give_first_answer(size_t member) {
    unless_it_fails(member, [&] {
      const Stopwatch watch;
      open(member);
      supply_compilers();
      workload_.settle(member, {},
                       Deadline(std::min(kFirstAnswerSeconds, options_.deadline.left())));
      visits_[member].turn_seconds = watch.seconds();
      visits_[member].has_had_a_turn = true;
    });
  }

  // A drawn size has only its local sizes left to search.
  static bool needs_last_turn(const FamilyMember& member) {
    return !member.is_drawn || (member.space && member.space->has_other_local_sizes(
                                                    member.space->best_guesses().front()));
  }

  // Each gets what its last turn took, and an equal share of the rest.
  void give_last_turns() {
    builds_.is_last_turn = true;
    double needed = 0;
    for (const Visits& one : visits_) needed += one.turn_seconds;
    for (size_t i = 0; i < members_.size(); ++i) {
      const double left = options_.deadline.left();
      const double spare = std::max(0.0, left - needed) / static_cast<double>(members_.size() - i);
      needed -= visits_[i].turn_seconds;
      if (!needs_last_turn(members_[i])) continue;
      // A stored winner that there was no time to build could not defend its place.
      const std::optional<LaunchConfig>& winner = members_[i].winner;
      if (winner && !builds_.has(*winner) && has_deadline()) continue;
      workload_.settle(i, builds_, Deadline(std::min(left, visits_[i].turn_seconds + spare)));
    }
  }

  Deadline search_deadline() const {
    if (!has_deadline()) return {};
    double needed = 0;
    for (const Visits& one : visits_) needed += one.turn_seconds + kRaceSeconds;
    const bool has_local_sizes =
        std::ranges::any_of(members_, [](auto& one) { return one.search.searches_local_size; });
    const double usual =
        whole_seconds_ * (has_local_sizes ? kLastTurnsShareForLocalSizes : kLastTurnsShare);
    return Deadline(options_.deadline.left() -
                    std::clamp(needed, usual, kMostLastTurnsShare * whole_seconds_));
  }

  double mean_build_seconds() const {
    return all_build_seconds_ / static_cast<double>(std::max<size_t>(1, build_seconds_.size()));
  }

  bool has_most_trials() const {
    size_t trials = 0;
    for (const FamilyMember& member : members_) trials += member.search.trials.size();
    return trials >= std::max(kMostFamilyTrials, kFewBuilds * members_.size());
  }

  bool wants_more_builds() const {
    if (is_full_) return !wanted_.empty();
    if (!has_deadline()) return !builds_.has_converged;
    return mean_build_seconds() < search_deadline().left();
  }

  std::optional<LaunchConfig> candidate_at(size_t member, const LaunchConfig& setting) const {
    return members_[member].space->candidate_like(setting);
  }

  bool may_be_of_use(const LaunchConfig& setting) const {
    for (size_t i = 0; i < members_.size(); ++i) {
      if (visits_[i].can_be_timed && (!members_[i].space || candidate_at(i, setting))) return true;
    }
    return false;
  }

  std::optional<LaunchConfig> propose() {
    if (has_news_ && next_fit_.passed()) {
      const Stopwatch watch;
      std::vector<LaunchConfig> chosen = pending_;
      chosen.insert(chosen.end(), wanted_.begin(), wanted_.end());
      model_.refit(chosen);
      next_fit_ = Deadline(workload_.compilers() > 0 ? kRestForAFit * watch.seconds() : 0);
      has_news_ = false;
    }
    return model_.propose();
  }

  // A candidate of the open member. A better choice that only others allow keeps its compiler.
  std::optional<LaunchConfig> next_choice(size_t member) {
    for (size_t at = 0;;) {
      if (at == wanted_.size()) {
        const bool is_full =
            is_full_ || pending_.size() + at >= std::max<size_t>(1, workload_.compilers());
        std::optional<LaunchConfig> setting = is_full ? std::nullopt : propose();
        if (!setting) return std::nullopt;
        wanted_.push_back(*std::move(setting));
      }
      std::optional<LaunchConfig> config = candidate_at(member, wanted_[at]);
      if (!config && may_be_of_use(wanted_[at])) {
        ++at;
        continue;
      }
      wanted_.erase(wanted_.begin() + static_cast<ptrdiff_t>(at));
      if (config) return config;
    }
  }

  void collect(const Deadline& deadline) {
    for (auto build = workload_.next_compiled(deadline); build;
         build = workload_.next_compiled(Deadline(0))) {
      std::erase(pending_, build->config);
      all_build_seconds_ += build_seconds_[build->config] = build->seconds;
      add_build(build->config);
    }
  }

  // False if the open member has no candidate left to build, or there is no time for one.
  bool compile_another() {
    const std::optional<LaunchConfig> config =
        open_ && wants_more_builds() ? next_choice(*open_) : std::nullopt;
    if (!config) return false;
    pending_.push_back(setting_of(*config));
    workload_.compile(*config);
    collect(Deadline(0));
    return true;
  }

  void supply_compilers() {
    collect(Deadline(0));
    while (pending_.size() < workload_.compilers() && compile_another()) {
    }
  }

  // With a member that has any left to give.
  void start_builds() {
    const size_t first = open_.value_or(0);
    const size_t built = built_.size();
    const double in_a_row =
        workload_.compilers() > 0
            ? 0
            : std::clamp(visits_seconds_ / (kVisitsShare * mean_build_seconds() + 1e-9), 1.0,
                         kMostBuildsForARound);
    for (size_t step = 0; step < members_.size() && wants_more_builds() && pending_.empty() &&
                          built_.size() == built;
         ++step) {
      const size_t member = (first + step) % members_.size();
      if (!visits_[member].can_be_timed) continue;
      unless_it_fails(member, [&] {
        open(member);
        supply_compilers();
        for (double count = 0; count < in_a_row && compile_another();) ++count;
      });
    }
  }

  void free_retired_builds(size_t member) {
    std::erase_if(retired_, [&](const LaunchConfig& setting) {
      const std::optional<LaunchConfig> config = candidate_at(member, setting);
      if (config) workload_.release(*config);
      return config.has_value();
    });
  }

  void visit(size_t member) {
    Visits& visits = visits_[member];
    const Stopwatch watch;
    Workload& workload = open(member);
    supply_compilers();
    std::vector<LaunchConfig> fresh(built_.begin() + static_cast<ptrdiff_t>(visits.builds_seen),
                                    built_.end());
    // Time may run out, and each new best costs a check.
    std::ranges::stable_partition(fresh, [this](const LaunchConfig& setting) {
      return std::ranges::any_of(visits_, [&](const Visits& one) { return one.best == setting; });
    });
    visits.builds_seen = built_.size();
    CaseOptions options = workload_.options_for(member);
    options.deadline = search_deadline();
    SearchProgress& search = members_[member].search;
    search.seconds = visits.earlier_seconds + age_.seconds();
    if (!probe_case(workload, *members_[member].space, options, fresh, search)) leave_out(member);
    visits.best = best_setting(search);
    if (visits.can_be_timed) free_retired_builds(member);
    for (auto& [setting, seconds] : search.build_seconds) {
      if (build_seconds_.contains(setting)) seconds = std::max(seconds, build_seconds_.at(setting));
    }
    visits_seconds_ += watch.seconds();
    if (!visits.has_had_a_turn) visits.turn_seconds = watch.seconds();
    has_news_ = true;
    workload_.on_step(
        has_deadline() ? 1 - options_.deadline.left() / whole_seconds_
                       : static_cast<double>(built_.size()) /
                             static_cast<double>(builds_at_gain_ + patience() + pending_.size()));
  }

  // Visits each size that has builds to see, or else gets more. False when there are no more.
  bool make_a_round() {
    bool has_visited = false;
    for (size_t i = 0; i < members_.size() && !search_deadline().passed(); ++i) {
      if (!visits_[i].can_be_timed ||
          (members_[i].space && visits_[i].builds_seen == built_.size()))
        continue;
      if (!std::exchange(has_visited, true)) visits_seconds_ = 0;
      unless_it_fails(i, [&] { visit(i); });
    }
    if (has_visited) return true;
    if (std::ranges::none_of(visits_, &Visits::can_be_timed)) return false;
    const size_t before = built_.size();
    supply_compilers();
    start_builds();
    if (built_.size() == before && !pending_.empty()) collect(search_deadline());
    if (built_.size() > before || !pending_.empty()) return true;
    // It wanted more, so there are none.
    builds_.has_converged = builds_.has_converged || wants_more_builds();
    return false;
  }

  size_t patience() const {
    return (options_.mode == Mode::kRapid ? kRapidPatience : kNormalPatience) +
           2 * workload_.compilers();
  }

  size_t builds_seen_by_all() const {
    size_t seen = built_.size();
    for (const Visits& one : visits_)
      seen = one.can_be_timed ? std::min(seen, one.builds_seen) : seen;
    return seen;
  }

  void note_gain() {
    double level = 0;
    const size_t seen = builds_seen_by_all();
    for (size_t i = 0; i < members_.size(); ++i) {
      double best = 1;
      for (const auto& [config, trial] : members_[i].search.trials)
        best = trial.ok() ? std::min(best, trial.ratio) : best;
      level += std::log(best) / static_cast<double>(members_.size());
    }
    if (level < level_at_gain_ - kLeastMeanGain) {
      level_at_gain_ = level;
      builds_at_gain_ = seen;
    }
    is_full_ = has_most_trials();
    builds_.has_converged =
        builds_.has_converged || is_full_ || seen >= builds_at_gain_ + patience();
  }

  void retire_slow_builds() {
    if (builds_.settings.size() <= kUsualKeptBuilds) return;
    std::set<LaunchConfig> kept = defaults_;
    kept.insert(built_.begin() + static_cast<ptrdiff_t>(builds_seen_by_all()), built_.end());
    for (const FamilyMember& member : members_) {
      if (member.winner) kept.insert(setting_of(*member.winner));
      std::vector<std::pair<double, const LaunchConfig*>> timed;
      for (const auto& [config, trial] : member.search.trials) {
        if (trial.ok()) timed.emplace_back(trial.ratio, &config);
      }
      std::ranges::sort(timed, {}, [](const auto& one) { return one.first; });
      timed.resize(std::min(timed.size(), kKeptForASize));
      for (const auto& [ratio, config] : timed) kept.insert(setting_of(*config));
    }
    std::erase_if(builds_.settings, [&](const LaunchConfig& setting) {
      if (!kept.contains(setting)) retired_.push_back(setting);
      return !kept.contains(setting);
    });
  }

  FamilyWorkload& workload_;
  const FamilyOptions& options_;
  std::vector<FamilyMember>& members_;
  FamilyModel model_;
  std::vector<Visits> visits_;
  const double whole_seconds_ = options_.deadline.left();
  Stopwatch age_;
  std::optional<size_t> open_;
  std::vector<LaunchConfig> built_;    // in their order
  SharedBuilds builds_;                // those of them that are not retired
  std::vector<LaunchConfig> retired_;  // and not yet freed
  std::set<LaunchConfig> defaults_;
  std::vector<LaunchConfig> pending_;
  std::vector<LaunchConfig> wanted_;  // chosen, and built once a size that allows them is open
  std::map<LaunchConfig, double> build_seconds_;
  double all_build_seconds_ = 0;
  double visits_seconds_ = 0;  // of the last round
  bool has_news_ = true;
  bool is_full_ = has_most_trials();
  Deadline next_fit_{0};
  double level_at_gain_ = 0;  // the mean logarithm of each size's best ratio
  size_t builds_at_gain_ = 0;
};

}  // namespace

void tune_family(FamilyWorkload& workload, const FamilyOptions& options,
                 std::vector<FamilyMember>& members) {
  FamilyTuner(workload, options, members).run();
}

}  // namespace lwstune::internal::inline tuner
