#include "tuner/family/choose_builds.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "tuner/case/probe.h"
#include "tuner/findings/family_times.h"

namespace lwstune::internal::inline tuner {
namespace {

// The shortlist has this many for each that will be chosen. Rough times at a few sizes are no sure
// guide to other sizes.
constexpr size_t kShortlistFactor = 3;
constexpr size_t kLocalSizesForABuild = 3;
// Shares of the time that is left at each step.
constexpr double kProbingShare = 0.25;
constexpr double kShortlistShare = 0.3;
constexpr double kRacesShareBesideASelector = 0.4;
constexpr double kSecondsForAFit = 2;
// Without a deadline, each round of draws ends at these, or after as long as a search took.
constexpr size_t kShortlistDraws = 64;
constexpr size_t kChoiceDraws = 192;
constexpr double kLeastDrawSeconds = 10;
constexpr size_t kMoreDrawsForABudget = 4;
constexpr size_t kFewerDrawsIfRapid = 4;
constexpr double kRaceSecondsForASize = 2;
// A chosen build may prove wrong in its race, and then the choice is made again.
constexpr int kMostChoices = 4;

class BuildChooser {
 public:
  BuildChooser(FamilyWorkload& workload, const FamilyOptions& options, const BuildChoice& choice,
               std::vector<FamilyMember>& members)
      : workload_(workload),
        options_(options),
        choice_(choice),
        members_(members),
        count_(choice.max_builds > 0 ? choice.max_builds : kUsualSelectorBuilds) {}

  std::optional<Error> run() {
    for (FamilyMember& member : members_) {
      if (member.winner) note_candidate(*member.winner);
      for (const auto& [config, trial] : member.search.trials) note_candidate(config);
    }
    fill_in_times();
    std::optional<Error> failure;
    if (covers_of(choice_.family) != nullptr) {
      failure = failure_of([this] { make_selector(); });
      if (!failure) return std::nullopt;
      if (failure->code() == StatusCode::kIoError) throw Error(*failure);
    }
    serve_members([this] { return best_subset(tuned_times(), count_).chosen; }, 1);
    return failure;
  }

 private:
  void note_candidate(const LaunchConfig& config) {
    settings_.try_emplace(build_of(config), with_open_local_sizes(config));
  }

  // At the drawn sizes too.
  std::vector<SizeTimes> all_times() const {
    std::vector<SearchedSize> searched;
    searched.reserve(members_.size());
    for (const FamilyMember& member : members_)
      searched.push_back({member.sizes, member.weight, &member.search});
    return estimated_times(choice_.family.rules()->family(), searched);
  }

  // Those that must be served, as they were timed.
  std::vector<SizeTimes> tuned_times() const {
    std::vector<SizeTimes> sizes;
    for (const FamilyMember& member : members_) {
      if (member.winner && choice_.max_builds > 0)
        sizes.push_back(build_times_in(member.search, member.weight));
    }
    return sizes;
  }

  // All that have been timed, by their speed summed over the sizes.
  std::vector<LaunchConfig> all_builds() const {
    std::map<LaunchConfig, double> speeds;
    for (const SizeTimes& size : all_times()) {
      double best = INFINITY;
      for (const auto& [build, time] : size.times) best = std::min(best, time);
      for (const auto& [build, time] : size.times) speeds[build] += best / time;
    }
    std::vector<LaunchConfig> builds;
    builds.reserve(speeds.size());
    for (const auto& [build, speed] : speeds) builds.push_back(build);
    std::ranges::stable_sort(builds, std::greater(), [&](auto& build) { return speeds[build]; });
    return builds;
  }

  // The best few together, more for the sizes that those serve less well, and the best all-round.
  std::vector<LaunchConfig> shortlist() const {
    const std::vector<SizeTimes> sizes = all_times();
    std::vector<LaunchConfig> builds = best_subset(sizes, count_).chosen;
    const size_t most = kShortlistFactor * std::max(count_, kUsualSelectorBuilds / 2);
    const auto add = [&](const LaunchConfig& build) {
      if (builds.size() < most && std::ranges::count(builds, build) == 0) builds.push_back(build);
    };
    std::ranges::for_each(best_subset(sizes, most - 2).chosen, add);
    for (const FamilyMember& member : members_) {
      if (member.winner && member.search.trials.empty()) add(build_of(*member.winner));
    }
    std::ranges::for_each(all_builds(), add);
    return builds;
  }

  std::vector<LaunchConfig> settings_of(std::vector<LaunchConfig> builds) const {
    for (LaunchConfig& build : builds) {
      if (settings_.contains(build)) build = settings_.at(build);
    }
    return builds;
  }

  // Each build at the local sizes that were most often its best, and at the driver's.
  std::vector<LaunchConfig> candidates_of(const std::vector<LaunchConfig>& builds) const {
    std::map<LaunchConfig, std::map<LaunchConfig, double>> wins;
    for (const FamilyMember& member : members_) {
      const SizeTimes best = build_times_in(member.search, 1);
      for (const auto& [config, trial] : member.search.trials) {
        const LaunchConfig build = build_of(config);
        if (trial.ok() && best.times.contains(build) && trial.ratio == best.times.at(build))
          wins[build][config] += member.winner == config ? 2 : 1;
      }
    }
    std::vector<LaunchConfig> candidates;
    for (const LaunchConfig& build : builds) {
      std::vector<std::pair<LaunchConfig, double>> own(wins[build].begin(), wins[build].end());
      std::ranges::stable_sort(own, std::greater(), [](const auto& one) { return one.second; });
      // Few builds leave room for more.
      own.resize(std::min(own.size(), std::max(kLocalSizesForABuild, kMaxChoices / builds.size())));
      for (const auto& [config, count] : own) candidates.push_back(config);
      candidates.push_back(settings_.at(build));
    }
    return candidates;
  }

  // Sizes that were searched apart have not all seen the same builds.
  void probe(const std::vector<LaunchConfig>& builds, const Deadline& deadline) {
    for (size_t i = 0; i < members_.size() && !deadline.passed(); ++i) {
      FamilyMember& member = members_[i];
      std::set<LaunchConfig> missing(builds.begin(), builds.end());
      for (const auto& [config, trial] : member.search.trials) missing.erase(build_of(config));
      if (!member.winner || missing.empty() || member.search.exhausted) continue;
      const std::optional<Error> failure = failure_of([&] {
        Workload& workload = workload_.open(i);
        CaseOptions options = workload_.options_for(i);
        options.mode = std::max(options.mode, member.search.mode);
        probe_case(workload, *workload.space(), options,
                   settings_of({missing.begin(), missing.end()}), member.search);
      });
      if (failure && failure->code() == StatusCode::kIoError) throw Error(*failure);
    }
  }

  void fill_in_times() {
    if (choice_.max_builds > 0)
      probe(shortlist(), Deadline(kProbingShare * options_.deadline.left()));
  }

  void make_selector() {
    SelectorMaker maker(choice_.family, choice_.limits, choice_.drawn, options_.seed);
    maker.consider(candidates_of(shortlist()), settings_of(all_builds()));
    double search_seconds = kLeastDrawSeconds;
    for (const FamilyMember& member : members_) {
      maker.learn_from(member.sizes, member.weight, member.search);
      search_seconds = std::max(search_seconds, member.search.seconds);
    }
    const bool has_deadline = std::isfinite(options_.deadline.left());
    const auto count_for = [&](size_t usual) {
      if (has_deadline) return kMoreDrawsForABudget * usual;
      return options_.mode == Mode::kRapid ? usual / kFewerDrawsIfRapid : usual;
    };
    const auto choose = [&] { return maker.choose(choice_.max_builds, tuned_times()); };
    const auto report = [&] { choice_.on_selector(maker.fit()); };

    maker.time_shortlist(
        count_for(kShortlistDraws),
        Deadline(has_deadline ? kShortlistShare * options_.deadline.left() : search_seconds / 2));
    for (bool holds = false; !holds;) {
      serve_members(
          [&] {
            std::vector<LaunchConfig> builds = choose();
            // The run may be stopped at any time.
            if (choice_.drawn != nullptr) report();
            return builds;
          },
          kRacesShareBesideASelector);
      const double left = options_.deadline.left();
      holds = maker.time_choices(count_for(kChoiceDraws),
                                 Deadline(has_deadline ? left - kSecondsForAFit : search_seconds));
      if (!holds) choice_.on_selector(std::nullopt);
    }
    report();
  }

  bool is_served(const FamilyMember& member, const std::vector<LaunchConfig>& builds) const {
    return !member.winner || std::ranges::count(builds, build_of(*member.winner)) > 0;
  }

  // A winner that was chosen among other builds may have a better one among these.
  static bool may_gain(const FamilyMember& member, const std::vector<LaunchConfig>& builds) {
    if (!member.winner || !member.is_restricted) return false;
    std::map<LaunchConfig, double> times = build_times_in(member.search, 1).times;
    const double own = times[build_of(*member.winner)];
    return std::ranges::any_of(builds, [&](const LaunchConfig& build) {
      return times.contains(build) && times.at(build) < own;
    });
  }

  void race_among(const std::vector<LaunchConfig>& builds, double share) {
    std::vector<size_t> turns;
    for (size_t i = 0; i < members_.size(); ++i) {
      if (!is_served(members_[i], builds) || may_gain(members_[i], builds)) {
        turns.push_back(i);
      } else if (members_[i].winner && choice_.on_kept) {
        choice_.on_kept(i);
      }
    }
    const Deadline deadline(share * options_.deadline.left());
    for (size_t turn = 0; turn < turns.size(); ++turn) {
      FamilyMember& member = members_[turns[turn]];
      const double seconds = deadline.left() / static_cast<double>(turns.size() - turn);
      workload_.settle(turns[turn],
                       {settings_of(builds), true, member.is_finished, choice_.max_builds},
                       Deadline(std::min(seconds, kRaceSecondsForASize)));
      member.is_restricted = false;
    }
  }

  void serve_members(const std::function<std::vector<LaunchConfig>()>& choose, double share) {
    std::vector<LaunchConfig> builds;
    for (int round = 0; round < kMostChoices; ++round) {
      if (std::vector<LaunchConfig> next = choose(); std::exchange(builds, next) == next) break;
      if (choice_.max_builds == 0) return;
      race_among(builds, share);
      if (std::ranges::all_of(members_, [&](auto& one) { return is_served(one, builds); })) return;
    }
    for (const FamilyMember& member : members_) {
      if (choice_.max_builds == 0 || is_served(member, builds) || !choice_.warn) continue;
      choice_.warn(fmt::format("{} cannot serve every size, so {} keeps a build of its own",
                               counted(count_, "build", "builds"), sizes_text(member.sizes)));
    }
  }

  FamilyWorkload& workload_;
  const FamilyOptions& options_;
  const BuildChoice& choice_;
  std::vector<FamilyMember>& members_;
  size_t count_;
  std::map<LaunchConfig, LaunchConfig> settings_;  // one for each build
};

}  // namespace

double search_share(bool has_selector, size_t max_builds) {
  if (has_selector) return 0.5;
  return max_builds > 0 ? 0.8 : 1;
}

std::optional<Error> choose_builds(FamilyWorkload& workload, const FamilyOptions& options,
                                   const BuildChoice& choice, std::vector<FamilyMember>& members) {
  return BuildChooser(workload, options, choice, members).run();
}

}  // namespace lwstune::internal::inline tuner
