#include "tuner/family/family_model.h"

#include <algorithm>
#include <deque>

namespace lwstune::internal::inline tuner {
namespace {

// With fewer, a model would only repeat its first luck.
constexpr size_t kRandomSettings = 6;
constexpr int kFamilyTrees = 16;
// These bound the time of a fit, however many sizes and builds there are.
constexpr size_t kMostFamilyExamples = 3000;
constexpr size_t kMostScoredMembers = 32;
constexpr size_t kRandomProposals = 256;
constexpr size_t kMostNeighbourProposals = 256;
// Neighbouring sizes make the trees agree on a setting that none has seen. As a share of the best.
constexpr double kLeastSpread = 0.06;
// Trees cannot extend a slope, so they rate the next step along one too low.
constexpr size_t kPicksForANeighbour = 2;
constexpr int kDrawsForAProposal = 256;

}  // namespace

// The sizes go among the parameters, so that a cut can take a size's ratio to a tile.
Features FamilyModel::features_at(size_t member, const Point& point) const {
  Point whole = point;
  for (const auto& [name, size] : members_[member].sizes) whole.insert(whole.end() - 3, size);
  return features_of(whole);
}

void FamilyModel::fit() {
  std::deque<Features> features;
  std::vector<Forest::Example> examples;
  size_t most_settings = 0;
  best_.assign(members_.size(), {});
  scored_.clear();
  for (size_t i = 0; i < members_.size(); ++i) {
    const SpacePtr& space = members_[i].space;
    // A size may lack a variant, and so its parameters.
    if (!space || (!scored_.empty() && space->params() != members_[scored_[0]].space->params()))
      continue;
    // Each setting counts at its best local size.
    std::map<LaunchConfig, std::pair<double, const LaunchConfig*>> speeds;
    double best = 0;
    for (const auto& [config, trial] : members_[i].search.trials) {
      const double speed = trial.ok() ? 1 / trial.ratio : 0;
      auto& known = speeds.try_emplace(setting_of(config), speed, &config).first->second;
      if (speed > known.first) known = {speed, &config};
      if (speed > best) best_[i] = space->point_of(config).value_or(Point{});
      best = std::max(best, speed);
    }
    if (best_[i].empty()) continue;
    scored_.push_back(i);
    most_settings = std::max(most_settings, speeds.size());
    // A size that has seen few settings would call a poor one its best.
    for (const auto& [setting, found] : speeds) {
      if (const auto point = space->point_of(*found.second);
          point && speeds.size() >= kRandomSettings)
        examples.push_back({&features.emplace_back(features_at(i, *point)), found.first / best});
    }
  }
  std::ranges::shuffle(examples, random_);
  examples.resize(std::min(examples.size(), kMostFamilyExamples));
  std::ranges::shuffle(scored_, random_);
  scored_.resize(std::min(scored_.size(), kMostScoredMembers));
  has_forest_ = most_settings >= kRandomSettings;
  forest_ = Forest(std::move(examples), kFamilyTrees, random_);
}

FamilyModel::Proposal FamilyModel::scored(LaunchConfig setting) const {
  Proposal proposal{std::move(setting)};
  for (const size_t member : scored_) {
    Forest::Prediction& speed = proposal.speeds.emplace_back();
    if (const std::optional<Point> point =
            members_[member].space->point_like(proposal.setting, best_[member])) {
      speed = forest_.predict(features_at(member, *point));
      speed.variance += kLeastSpread * kLeastSpread;
    }
  }
  return proposal;
}

// The neighbours of each size's best, and others at random.
void FamilyModel::gather_proposals() {
  std::set<LaunchConfig> settings;
  for (const size_t member : scored_) {
    const Space& space = *members_[member].space;
    for (const Point& point : space.neighbours(best_[member])) {
      LaunchConfig setting = setting_of(space.config_of(point));
      if (settings.size() < kMostNeighbourProposals && !is_taken(setting))
        settings.insert(std::move(setting));
    }
  }
  const std::set<LaunchConfig> neighbours = settings;
  for (size_t i = 0; i < kRandomProposals; ++i) {
    const Space& space = *members_[scored_[i % scored_.size()]].space;
    if (const std::optional<Point> point = space.random(random_))
      settings.insert(setting_of(space.config_of(*point)));
  }
  for (const LaunchConfig& setting : settings) {
    if (!is_taken(setting))
      proposals_.emplace_back(scored(setting)).is_neighbour = neighbours.contains(setting);
  }
}

void FamilyModel::expect(const Proposal& proposal) {
  for (size_t i = 0; i < to_beat_.size(); ++i) {
    const Forest::Prediction& speed = proposal.speeds[i];
    to_beat_[i] += expected_excess(speed.mean, std::sqrt(speed.variance), to_beat_[i]);
  }
}

void FamilyModel::refit(const std::vector<LaunchConfig>& pending) {
  proposals_.clear();
  fit();
  if (!has_forest_) return;
  gather_proposals();
  to_beat_.assign(scored_.size(), 1);
  for (const LaunchConfig& setting : pending) expect(scored(setting));
}

double FamilyModel::worth(const Proposal& proposal) const {
  double gain = 0;
  for (size_t i = 0; i < to_beat_.size(); ++i) {
    const Forest::Prediction& speed = proposal.speeds[i];
    gain += expected_excess(speed.mean, std::sqrt(speed.variance), to_beat_[i]);
  }
  return gain;
}

std::optional<LaunchConfig> FamilyModel::propose() {
  std::erase_if(proposals_, [this](const Proposal& one) { return is_taken(one.setting); });
  if (!proposals_.empty()) {
    const bool wants_neighbour = taken_.size() % kPicksForANeighbour == 0;
    const Proposal best = std::ranges::max(proposals_, {}, [&](const Proposal& one) {
      return std::pair(wants_neighbour && one.is_neighbour, worth(one));
    });
    take(best.setting);
    expect(best);
    return best.setting;
  }
  std::vector<const Space*> spaces;
  for (const FamilyMember& member : members_) {
    if (member.space) spaces.push_back(member.space.get());
  }
  for (int draw = 0; draw < kDrawsForAProposal && !spaces.empty(); ++draw) {
    const Space& space = *spaces[random_() % spaces.size()];
    const std::optional<Point> point = space.random(random_);
    if (!point) continue;
    const auto [setting, is_new] = taken_.insert(setting_of(space.config_of(*point)));
    if (is_new) return *setting;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal::inline tuner
