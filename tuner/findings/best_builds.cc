#include "tuner/findings/best_builds.h"

#include <algorithm>
#include <cmath>

namespace lwstune::internal::inline tuner {
namespace {

// Against losses that sum to a few at most, whatever the size's weight.
constexpr double kUnservedLoss = 1e2;
constexpr double kUnservedTunedLoss = 1e6;
constexpr int kMostSwapRounds = 4;

// Greedy, and then each is swapped for a better one: the best single build is seldom one of the
// best two.
class SubsetSearch {
 public:
  explicit SubsetSearch(std::span<const SizeTimes> sizes) {
    double all_weights = 0;
    for (const SizeTimes& size : sizes) {
      if (size.times.empty()) continue;
      all_weights += size.weight;
      unserved_.push_back(size.is_tuned ? kUnservedTunedLoss : kUnservedLoss);
    }
    size_t row = 0;
    for (const SizeTimes& size : sizes) {
      if (size.times.empty()) continue;
      const double weight =
          all_weights > 0 ? size.weight / all_weights : 1 / static_cast<double>(unserved_.size());
      double best = INFINITY;
      for (const auto& [config, time] : size.times) best = std::min(best, time);
      for (const auto& [config, time] : size.times)
        losses_.try_emplace(config, unserved_).first->second[row] = weight * std::log(time / best);
      ++row;
    }
  }

  Subset run(size_t count, double least_gain) {
    while (chosen_.size() < std::min(count, losses_.size())) {
      const auto [next, loss] = best_beside(chosen_.size());
      if (!chosen_.empty() && loss > loss_ - least_gain) break;
      chosen_.push_back(next);
      loss_ = loss;
    }
    for (int round = 0; round < kMostSwapRounds && swap_each(); ++round) {
    }
    Subset subset{.share = chosen_.empty() || loss_ >= kUnservedLoss ? 0 : std::exp(-loss_)};
    for (const Column* one : chosen_) subset.chosen.push_back(one->first);
    return subset;
  }

 private:
  using Column = std::pair<const LaunchConfig, std::vector<double>>;

  // The best to join all the chosen but that at `place`, and their loss together.
  std::pair<const Column*, double> best_beside(size_t place) const {
    std::vector<double> others = unserved_;
    for (size_t i = 0; i < chosen_.size(); ++i) {
      for (size_t row = 0; row < others.size() && i != place; ++row)
        others[row] = std::min(others[row], chosen_[i]->second[row]);
    }
    std::pair<const Column*, double> best{&*losses_.begin(), INFINITY};
    for (const Column& column : losses_) {
      double loss = 0;
      for (size_t row = 0; row < others.size(); ++row)
        loss += std::min(others[row], column.second[row]);
      if (loss < best.second) best = {&column, loss};
    }
    return best;
  }

  bool swap_each() {
    const double before = loss_;
    for (size_t i = 0; i < chosen_.size(); ++i) {
      if (const auto [other, loss] = best_beside(i); loss < loss_) {
        chosen_[i] = other;
        loss_ = loss;
      }
    }
    return loss_ < before;
  }

  std::vector<double> unserved_;                        // by size
  std::map<LaunchConfig, std::vector<double>> losses_;  // likewise
  std::vector<const Column*> chosen_;
  double loss_ = INFINITY;
};

}  // namespace

SizeTimes by_build(const SizeTimes& size) {
  SizeTimes builds{{}, size.weight, size.is_tuned};
  for (const auto& [config, time] : size.times) {
    double& best = builds.times.try_emplace(build_of(config), time).first->second;
    best = std::min(best, time);
  }
  return builds;
}

SizeTimes build_times_in(const SearchProgress& search, double weight) {
  SizeTimes size{.weight = weight};
  for (const auto& [config, trial] : search.trials) {
    if (trial.ok() && trial.ratio > 0)
      size.times.emplace_hint(size.times.end(), config, trial.ratio);
  }
  return by_build(size);
}

Subset best_subset(std::span<const SizeTimes> sizes, size_t count, double least_gain) {
  return SubsetSearch(sizes).run(count, least_gain);
}

}  // namespace lwstune::internal::inline tuner
