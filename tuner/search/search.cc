#include "tuner/search/search.h"

#include <algorithm>
#include <cmath>

#include "tuner/search/forest.h"

namespace lwstune::internal {

Search::Search(std::span<const LaunchConfig> candidates, size_t planned, uint64_t seed)
    : features_(candidates),
      random_(seed),
      blind_evaluations_(std::max<size_t>(4, planned / 10)),
      open_(candidates.size(), true) {}

void Search::tell(size_t candidate, std::optional<double> time) {
  open_[candidate] = false;
  speeds_[candidate] = time ? 1 / *time : 0;
}

std::vector<double> Search::promise() {
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < open_.size(); ++i) {
    if (open_[i]) open.push_back(i);
  }
  const auto best =
      std::ranges::max_element(speeds_, {}, [](const auto& one) { return one.second; });
  std::vector<double> promise(open_.size());
  if (speeds_.size() < blind_evaluations_ || best->second == 0) {
    for (const uint32_t i : open) promise[i] = 1 + static_cast<double>(random_() >> 11) * 0x1p-53;
  } else {
    // Speed, not time: the model should tell the good from the best, not the bad from the worst.
    std::vector<Observation> observations;
    observations.reserve(speeds_.size());
    for (const auto& [i, speed] : speeds_) observations.push_back({i, speed / best->second});
    promise = expected_gain(features_, std::move(observations), open, 1, random_);
    if (speeds_.size() % 3 == 0) favour_neighbours(best->first, promise);
  }
  for (size_t i = 0; i < open_.size(); ++i)
    promise[i] = open_[i] ? std::max(promise[i], 1e-300) : -1;
  return promise;
}

// A narrow peak is invisible to the model until it is found, so some turns go to candidates that
// are one change away from the best so far.
void Search::favour_neighbours(size_t centre, std::vector<double>& promise) const {
  const double top = std::ranges::max(promise);
  for (size_t i = 0; i < promise.size(); ++i) {
    if (open_[i] && features_.differences(i, centre) == 1) promise[i] += top;
  }
}

std::optional<size_t> Search::next() {
  const std::vector<double> gains = promise();
  const auto best = std::ranges::max_element(gains);
  if (best == gains.end() || *best < 0) return std::nullopt;
  return best - gains.begin();
}

}  // namespace lwstune::internal
