#include "tuner/search/search.h"

#include <algorithm>
#include <cmath>

namespace lwstune::internal {
namespace {

// The region round a local optimum becomes tabu after this many evaluations without a better time.
// It takes in the candidates that are this many changes from the optimum.
constexpr size_t kPatience = 40;
constexpr int kTabuRadius = 2;

// Empty unless one of them worked.
std::optional<Observation> best_of(const std::vector<Observation>& observations) {
  const auto best = std::ranges::max_element(observations, {}, &Observation::value);
  if (best == observations.end() || best->value == 0) return std::nullopt;
  return *best;
}

}  // namespace

Search::Search(std::span<const LaunchConfig> candidates, size_t planned, uint64_t seed)
    : features_(candidates),
      random_(seed),
      random_evaluations_(std::max<size_t>(4, planned / 10)),
      open_(candidates.size(), true),
      tabu_(candidates.size()) {}

void Search::tell(size_t candidate, std::optional<double> time) {
  const bool fresh = open_[candidate];
  open_[candidate] = false;
  speeds_[candidate] = time ? 1 / *time : 0;
  if (!fresh) return;
  const std::optional<Observation> peak = best_of(observations(true));
  stalled_ = peak && peak->candidate != candidate ? stalled_ + 1 : 0;
  if (!peak || stalled_ < kPatience) return;
  for (size_t i = 0; i < tabu_.size(); ++i) {
    if (features_.differences(i, peak->candidate) <= kTabuRadius) tabu_[i] = true;
  }
  stalled_ = 0;
}

std::vector<Observation> Search::observations(bool elsewhere) const {
  std::vector<Observation> all;
  for (const auto& [i, speed] : speeds_) {
    if (!elsewhere || !tabu_[i]) all.push_back({i, speed});
  }
  return all;
}

std::optional<size_t> Search::best() const {
  const std::optional<Observation> best = best_of(observations(false));
  if (!best) return std::nullopt;
  return best->candidate;
}

std::vector<double> Search::expected_improvements() {
  // Most turns leave the tabu regions alone, as though they did not exist.
  const bool elsewhere = speeds_.size() % 4 != 0 && best_of(observations(true));
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < open_.size(); ++i) {
    if (open_[i] && !(elsewhere && tabu_[i])) open.push_back(i);
  }
  std::vector<Observation> seen = observations(elsewhere);
  const std::optional<Observation> best = best_of(seen);
  std::vector<double> expected_improvements(open_.size());
  if (speeds_.size() < random_evaluations_ || !best) {
    for (const uint32_t i : open)
      expected_improvements[i] = 1 + static_cast<double>(random_() >> 11) * 0x1p-53;
  } else {
    // Speed, not time: the model should tell the good from the best, not the bad from the worst.
    for (Observation& one : seen) one.value /= best->value;
    expected_improvements = expected_improvement(features_, std::move(seen), open, 1, random_);
    if (speeds_.size() % 3 == 0) favour_neighbours(best->candidate, expected_improvements);
  }
  for (size_t i = 0; i < open_.size(); ++i)
    expected_improvements[i] = open_[i] ? std::max(expected_improvements[i], 1e-300) : -1;
  return expected_improvements;
}

// A narrow peak is invisible to the model until it is found, so some turns go to candidates that
// are one change away from the best so far.
void Search::favour_neighbours(size_t centre, std::vector<double>& expected_improvements) const {
  const double top = std::ranges::max(expected_improvements);
  for (size_t i = 0; i < expected_improvements.size(); ++i) {
    if (open_[i] && features_.differences(i, centre) == 1) expected_improvements[i] += top;
  }
}

std::optional<size_t> Search::next() {
  const std::vector<double> gains = expected_improvements();
  const auto best = std::ranges::max_element(gains);
  if (best == gains.end() || *best < 0) return std::nullopt;
  return best - gains.begin();
}

}  // namespace lwstune::internal
