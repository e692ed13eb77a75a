#include "tuner/family/build_supply.h"

#include <algorithm>

namespace lwstune::internal::inline tuner {
namespace {

// The model is fitted again after this many times as long as a fit takes, and no sooner than this
// share of a build, in which little is learned.
constexpr double kRestForAFit = 6;
constexpr double kLeastRestOfABuild = 0.15;
// Past this many builds, those that are not among any size's best are freed.
constexpr size_t kUsualKeptBuilds = 256;
constexpr size_t kKeptForASize = 24;

// Only a few, since other devices may mislead. The model then goes on from how they do here.
std::multimap<size_t, LaunchConfig> most_named_leads(const std::vector<FamilyMember>& members) {
  constexpr size_t kMostLeads = 12;
  std::map<LaunchConfig, size_t> votes;
  for (const FamilyMember& member : members) {
    for (const LaunchConfig& lead : member.leads) ++votes[lead];
  }
  std::multimap<size_t, LaunchConfig> ranked;
  for (const auto& [setting, count] : votes) {
    ranked.emplace(count, setting);
    if (ranked.size() > kMostLeads) ranked.erase(ranked.begin());
  }
  return ranked;
}

}  // namespace

BuildSupply::BuildSupply(FamilyWorkload& workload, const std::vector<FamilyMember>& members,
                         uint64_t seed)
    : workload_(workload), members_(members), model_(members, seed) {
  std::map<LaunchConfig, size_t> wins;
  std::map<LaunchConfig, size_t> hinted;
  std::map<LaunchConfig, std::set<size_t>> tried_at;
  for (size_t i = 0; i < members.size(); ++i) {
    const FamilyMember& member = members[i];
    if (member.winner) ++wins[setting_of(*member.winner)];
    for (const LaunchConfig& best : member.search.fastest(1)) ++wins[setting_of(best)];
    for (const LaunchConfig& config : member.search.to_retry) ++wins[setting_of(config)];
    for (const LaunchConfig& hint : member.hints) ++hinted[setting_of(hint)];
    for (const auto& [config, trial] : member.search.trials) tried_at[setting_of(config)].insert(i);
  }
  // What was seen at the drawn sizes is not stored.
  const size_t listed = std::ranges::count(members, false, &FamilyMember::is_drawn);
  for (const auto& [setting, sizes] : tried_at) {
    if (sizes.size() == listed) model_.take(setting);
  }
  for (const auto& [setting, count] : hinted) {
    if (!model_.is_taken(setting)) wins[setting] += count;
  }
  for (const auto& [count, setting] : most_named_leads(members)) {
    if (!model_.is_taken(setting)) wins[setting] += count;
  }
  for (const auto& [setting, count] : wins) {
    model_.take(setting);
    wanted_.push_back(setting);
  }
  std::ranges::stable_sort(wanted_, std::greater(),
                           [&](const LaunchConfig& one) { return wins[one]; });
}

double BuildSupply::mean_build_seconds() const {
  return all_build_seconds_ / static_cast<double>(std::max<size_t>(1, build_seconds_.size()));
}

void BuildSupply::add(const LaunchConfig& setting) {
  built_.push_back(setting);
  kept_.push_back(setting);
}

void BuildSupply::note_open(size_t member, const LaunchConfig& default_candidate) {
  const LaunchConfig first = setting_of(default_candidate);
  model_.take(first);
  std::erase(wanted_, first);
  if (std::ranges::count(pending_, first) == 0 && defaults_.insert(first).second &&
      std::ranges::count(kept_, first) == 0)
    add(first);
  const Space& space = *members_[member].space;
  for (const Point& guess : space.best_guesses()) {
    LaunchConfig setting = setting_of(space.config_of(guess));
    if (model_.is_taken(setting)) continue;
    model_.take(setting);
    wanted_.push_back(std::move(setting));
  }
}

void BuildSupply::note_visit(size_t member, SearchProgress& search) {
  has_news_ = true;
  for (auto& [setting, seconds] : search.build_seconds) {
    if (build_seconds_.contains(setting)) seconds = std::max(seconds, build_seconds_.at(setting));
  }
  if (!members_[member].space) return;
  std::erase_if(retired_, [&](const LaunchConfig& setting) {
    const std::optional<LaunchConfig> config = members_[member].space->candidate_like(setting);
    if (config) workload_.release(*config);
    return config.has_value();
  });
}

bool BuildSupply::may_be_of_use(const LaunchConfig& setting) const {
  return std::ranges::any_of(members_, [&](const FamilyMember& one) {
    return one.can_be_timed && (!one.space || one.space->point_like(setting));
  });
}

std::optional<LaunchConfig> BuildSupply::propose() {
  if (has_news_ && next_fit_.passed()) {
    const Stopwatch watch;
    std::vector<LaunchConfig> chosen = pending_;
    chosen.insert(chosen.end(), wanted_.begin(), wanted_.end());
    model_.refit(chosen);
    const double rest =
        std::max(kRestForAFit * watch.seconds(), kLeastRestOfABuild * mean_build_seconds());
    next_fit_ = Deadline(workload_.compilers() > 0 ? rest : 0);
    has_news_ = false;
  }
  return model_.propose();
}

// A better choice that only other members allow keeps its compiler.
std::optional<LaunchConfig> BuildSupply::next_choice(size_t member, bool may_choose) {
  for (size_t at = 0;;) {
    if (at == wanted_.size()) {
      const bool has_room =
          may_choose && pending_.size() + at < std::max<size_t>(1, workload_.compilers());
      std::optional<LaunchConfig> setting = has_room ? propose() : std::nullopt;
      if (!setting) return std::nullopt;
      wanted_.push_back(*std::move(setting));
    }
    std::optional<LaunchConfig> config = members_[member].space->candidate_like(wanted_[at]);
    if (!config && may_be_of_use(wanted_[at])) {
      ++at;
      continue;
    }
    wanted_.erase(wanted_.begin() + static_cast<ptrdiff_t>(at));
    if (config) return config;
  }
}

bool BuildSupply::compile_another(size_t member, bool may_choose) {
  const std::optional<LaunchConfig> config = next_choice(member, may_choose);
  if (!config) return false;
  pending_.push_back(setting_of(*config));
  workload_.compile(*config);
  collect(Deadline(0));
  return true;
}

void BuildSupply::collect(const Deadline& deadline) {
  for (auto build = workload_.next_compiled(deadline); build;
       build = workload_.next_compiled(Deadline(0))) {
    std::erase(pending_, build->config);
    all_build_seconds_ += build_seconds_[build->config] = build->seconds;
    add(build->config);
  }
}

void BuildSupply::retire_slow_builds(size_t seen) {
  if (kept_.size() <= kUsualKeptBuilds) return;
  std::set<LaunchConfig> needed = defaults_;
  needed.insert(built_.begin() + static_cast<ptrdiff_t>(seen), built_.end());
  for (const FamilyMember& member : members_) {
    if (member.winner) needed.insert(setting_of(*member.winner));
    for (const LaunchConfig& config : member.search.fastest(kKeptForASize))
      needed.insert(setting_of(config));
  }
  std::erase_if(kept_, [&](const LaunchConfig& setting) {
    if (!needed.contains(setting)) retired_.push_back(setting);
    return !needed.contains(setting);
  });
}

}  // namespace lwstune::internal::inline tuner
