// Decides what to measure next from what has been measured. It launches nothing itself.
#pragma once

#include <optional>
#include <random>

#include "tuner/search/forest.h"

namespace lwstune::internal {

class Search {
 public:
  // `planned` is about how many evaluations there will be.
  Search(std::span<const LaunchConfig> candidates, size_t planned, uint64_t seed);

  // An empty time is a failure. Telling again corrects the earlier time.
  void tell(size_t candidate, std::optional<double> time);
  // For a candidate that turns out not to exist. It teaches the model nothing.
  void exclude(size_t candidate) { open_[candidate] = false; }
  bool is_open(size_t candidate) const { return open_[candidate]; }

  // The fastest so far, if any has worked.
  std::optional<size_t> best() const;

  // How much there is to gain from each candidate; negative for those that are not open.
  std::vector<double> expected_improvements();

  // The most promising candidate, where all cost the same.
  std::optional<size_t> next();

 private:
  std::vector<Observation> observations(bool elsewhere) const;
  void favour_neighbours(size_t centre, std::vector<double>& expected_improvements) const;

  Features features_;
  std::mt19937_64 random_;
  size_t random_evaluations_;
  std::vector<bool> open_;
  std::vector<bool> tabu_;
  size_t stalled_ = 0;
  std::map<uint32_t, double> speeds_;  // 0 for a failure
};

}  // namespace lwstune::internal
