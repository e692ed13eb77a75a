#include "tuner/search/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lwstune::internal::inline tuner {
namespace {

// Before this many, a model would only repeat its first luck.
constexpr size_t kRandomEvaluations = 8;
// The early model's. Its scores get this share of noise, so that seeds differ.
constexpr size_t kEarlyEvaluations = 32;
constexpr double kEarlyJitter = 0.15;
constexpr int kSpeedTrees = 24;
constexpr int kBuildTrees = 8;
// Fitting takes time in step with the examples. So there are at most this many, and the models are
// fitted again only when they have grown by a share.
constexpr size_t kMostExamples = 768;
constexpr size_t kMostBuildExamples = 256;
constexpr size_t kGrowthDivisor = 50;
constexpr size_t kMostProposalsForAFit = 128;
// Where candidates are cheap, the fits also get only a share of the time, unless the examples have
// grown by a quarter. Their time is estimated, so that a seed still has one outcome.
constexpr double kFittingShare = 0.15;
constexpr double kSecondsForAnExample = 25e-6;
constexpr double kSecondsForAScore = 2e-6;
constexpr size_t kStaleDivisor = 4;
// Trees that agree can all be wrong. As a share of the best speed.
constexpr double kLeastDeviation = 0.02;
// A narrow peak is invisible to the model until it is found. So one proposal in this many is a
// neighbour of the best.
constexpr size_t kTurnsForANeighbour = 3;
// At each fit the working set also gains the neighbours of a few of the leading candidates.
constexpr int kLeadersForAFit = 2;
constexpr size_t kLeaders = 12;

// The region round a local optimum becomes tabu after this many evaluations without a better time.
// It takes in the candidates that are this many changes from the optimum.
constexpr size_t kTabuPatience = 40;
constexpr int kTabuRadius = 2;
constexpr size_t kMostTabuRegions = 16;
// Only one fit in this many sees the tabu regions. After a few restarts, a better candidate is as
// likely to lie inside them as outside.
constexpr size_t kFitsForATabuOne = 4;
constexpr size_t kEarlyTabuRegions = 2;
constexpr size_t kLateFitsForATabuOne = 2;

int differences(const Point& a, const Point& b) {
  int count = std::ranges::equal(local_size_of(a), local_size_of(b)) ? 0 : 1;
  for (size_t i = 0; i < program_of(a).size(); ++i) count += a[i] != b[i] ? 1 : 0;
  return count;
}

double expected_improvement(const Forest::Prediction& speed) {
  const double deviation = std::sqrt(speed.variance + kLeastDeviation * kLeastDeviation);
  // Never 0, so that the hopeless still go in order.
  constexpr double kLeast = 1e-100;
  return expected_excess(speed.mean, deviation, 1) + kLeast * (1 + speed.mean);
}

}  // namespace

Search::Search(const Space& space, uint64_t seed, std::span<const EarlierSearch> earlier,
               bool has_slow_builds)
    : space_(space), random_(seed), open_(space, random_) {
  if (earlier.empty() && !has_slow_builds) return;
  open_.renew();
  if (!open().empty()) early_model_.emplace(space, earlier, open(), random_);
}

void Search::take(const Point& point) {
  close(point);
  ++turns_;
  if (early_model_ && !places_.contains(key_of(point))) pending_.push_back(point);
}

void Search::tell(const Point& point, std::optional<double> time) {
  close(point);
  std::erase(pending_, point);
  const auto [place, is_new] = places_.emplace(key_of(point), speeds_.size());
  if (is_new) speeds_.push_back({point, features_of(point), 0, is_tabu(point)});
  speeds_[place->second].value = time ? 1 / *time : 0;
  if (is_new) follow_peak(place->second);
}

void Search::tell_build(const Point& point, double seconds) {
  // Quicker builds are all as good as free.
  constexpr double kLeastSeconds = 1e-4;
  builds_.push_back({point, features_of(point), std::log(std::max(seconds, kLeastSeconds))});
  if (builds_.size() > kMostBuildExamples) builds_.pop_front();
}

bool Search::is_tabu(const Point& point) const {
  return std::ranges::any_of(tabu_centres_, [&](const Point& centre) {
    return differences(point, centre) <= kTabuRadius;
  });
}

// Null unless one has worked.
const Search::Observation* Search::best(bool leaves_out_tabu) const {
  const Observation* best = nullptr;
  for (const Observation& one : speeds_) {
    if (!(leaves_out_tabu && one.is_tabu) && one.value > (best != nullptr ? best->value : 0))
      best = &one;
  }
  return best;
}

void Search::follow_peak(size_t fresh) {
  if (!speeds_[fresh].is_tabu && speeds_[fresh].value > peak_speed_) {
    peak_speed_ = speeds_[fresh].value;
    stalled_ = 0;
  }
  if (++stalled_ <= kTabuPatience) return;
  const Observation* peak = best(true);
  if (peak != nullptr) tabu_centres_.push_back(peak->point);
  if (tabu_centres_.size() > kMostTabuRegions) tabu_centres_.clear();
  for (Observation& one : speeds_) one.is_tabu = is_tabu(one.point);
  peak = best(true);
  peak_speed_ = peak != nullptr ? peak->value : 0;
  stalled_ = 0;
}

// The fastest first. Of too many, the faster half and a random half.
std::vector<const Search::Observation*> Search::training_set(bool leaves_out_tabu) {
  std::vector<const Observation*> set;
  for (const Observation& one : speeds_) {
    if (!(leaves_out_tabu && one.is_tabu)) set.push_back(&one);
  }
  const auto middle = set.begin() + std::min<ptrdiff_t>(std::ssize(set), kMostExamples / 2);
  std::ranges::partial_sort(set, middle, std::greater(), &Observation::value);
  if (set.size() > kMostExamples) {
    std::shuffle(middle, set.end(), random_);
    set.resize(kMostExamples);
  }
  return set;
}

bool Search::is_refresh_due() const {
  if (refreshes_ == 0 || (open().empty() && !sees_all())) return true;
  const auto has_grown = [this](size_t divisor) {
    return speeds_.size() - fitted_ >=
           std::clamp<size_t>(fitted_ / divisor, 1, kMostProposalsForAFit);
  };
  const double seconds =
      kSecondsForAnExample * static_cast<double>(std::min(fitted_, kMostExamples)) +
      kSecondsForAScore * static_cast<double>(open().size());
  return has_grown(seconds <= kFittingShare * since_fit_.seconds() ? kGrowthDivisor
                                                                   : kStaleDivisor);
}

// Where all of the best's have been tried, those of the next best. Returns their keys.
std::unordered_set<uint64_t> Search::add_neighbours_of_best(
    const std::vector<const Observation*>& ranking) {
  std::unordered_set<uint64_t> added;
  for (const Observation* leader : std::span(ranking).first(std::min(ranking.size(), kLeaders))) {
    if (!added.empty() || leader->value == 0) break;
    for (const Point& point : space_.neighbours(leader->point)) {
      open_.add(point);
      if (!places_.contains(key_of(point))) added.insert(key_of(point));
    }
  }
  return added;
}

void Search::refresh() {
  fitted_ = speeds_.size();
  since_fit_ = {};
  std::vector<Forest::Example> examples;
  examples.reserve(builds_.size());
  for (const Observation& one : builds_) examples.push_back({&one.features, one.value});
  build_model_ = Forest(std::exchange(examples, {}), kBuildTrees, random_);

  const size_t fits =
      tabu_centres_.size() > kEarlyTabuRegions ? kLateFitsForATabuOne : kFitsForATabuOne;
  const bool leaves_out_tabu = ++refreshes_ % fits != 0 && best(true) != nullptr;
  const std::vector<const Observation*> seen = training_set(leaves_out_tabu);
  has_speed_model_ = seen.size() >= 2 && speeds_.size() >= kRandomEvaluations && seen[0]->value > 0;
  open_.renew();
  std::unordered_set<uint64_t> next_to_best;
  if (has_speed_model_) {
    // Speed, not time: the model should tell the good from the best, not the bad from the worst.
    for (const Observation* one : seen)
      examples.push_back({&one->features, one->value / seen[0]->value});
    speed_model_ = Forest(std::move(examples), kSpeedTrees, random_);
    next_to_best = add_neighbours_of_best(seen);
    for (int i = 0; i < kLeadersForAFit && !sees_all(); ++i) {
      for (const Point& point :
           space_.neighbours(seen[random_() % std::min(seen.size(), kLeaders)]->point))
        open_.add(point);
    }
  }
  score(0, leaves_out_tabu);
  // The model's own optimum is likely near its best guess.
  if (has_speed_model_ && !sees_all() && !open().empty()) {
    const size_t scored = open().size();
    for (const Point& point : space_.neighbours(
             std::ranges::max_element(open(), {}, &Candidate::expected_improvement)->point))
      open_.add(point);
    score(scored, leaves_out_tabu);
  }
  for (Candidate& candidate : open_.candidates())
    candidate.is_next_to_best = next_to_best.contains(candidate.key);
}

void Search::refresh_early() {
  if (!early_model_ ||
      (fitted_ == speeds_.size() && fitted_turns_ == turns_ + 1 && !open().empty()))
    return;
  fitted_turns_ = turns_ + 1;
  if (std::exchange(fitted_, speeds_.size()) != speeds_.size() || open().empty()) open_.renew();
  for (const Point& lead : early_model_->leads()) open_.add(lead);
  if (const Observation* leader = sees_all() ? nullptr : best(false)) {
    for (const Point& point : space_.neighbours(leader->point)) open_.add(point);
  }
  std::vector<EarlyModel::Trial> trials;
  trials.reserve(speeds_.size() + pending_.size());
  for (const Observation& one : speeds_) trials.push_back({one.features, one.value});
  for (const Point& point : pending_) trials.push_back({features_of(point), std::nullopt});
  std::vector<Forest::Example> builds;
  builds.reserve(builds_.size());
  for (const Observation& one : builds_) builds.push_back({&one.features, one.value});
  early_model_->fit(trials, builds);
  for (Candidate& candidate : open_.candidates()) {
    early_model_->score(candidate);
    candidate.expected_improvement *=
        std::uniform_real_distribution(1.0, 1 + kEarlyJitter)(random_);
  }
}

void Search::score(size_t from, bool leaves_out_tabu) {
  for (Candidate& candidate : std::span(open_.candidates()).subspan(from)) {
    candidate.build_seconds =
        builds_.empty() ? 0 : std::exp(build_model_.predict(candidate.features).mean);
    if (!has_speed_model_) {
      candidate.expected_improvement = std::exponential_distribution()(random_);
    } else if (leaves_out_tabu && is_tabu(candidate.point)) {
      candidate.expected_improvement = expected_improvement({});
    } else {
      candidate.expected_improvement =
          expected_improvement(speed_model_.predict(candidate.features));
    }
  }
}

std::optional<Point> Search::propose(const CostOf& cost_of) {
  if (early_model_ && speeds_.size() + pending_.size() >= kEarlyEvaluations) {
    early_model_.reset();
    refresh();
  }
  if (early_model_) {
    refresh_early();
  } else if (is_refresh_due()) {
    refresh();
  }
  const bool wants_neighbour = turns_ % kTurnsForANeighbour == 0;
  const Candidate* chosen = nullptr;
  std::pair<bool, double> best{false, -1};
  for (const Candidate& candidate : open()) {
    const std::optional<double> cost = cost_of(candidate);
    if (!cost) continue;
    // Only the cost's root counts, since a slow build also teaches the model, and fast kernels are
    // often slow to build.
    const std::pair worth{wants_neighbour && candidate.is_next_to_best && std::isfinite(*cost),
                          candidate.expected_improvement / std::sqrt(*cost)};
    if (worth > best) {
      best = worth;
      chosen = &candidate;
    }
  }
  return chosen != nullptr ? std::optional(chosen->point) : std::nullopt;
}

}  // namespace lwstune::internal::inline tuner
