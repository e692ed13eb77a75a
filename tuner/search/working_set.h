// The untried candidates that a search is choosing among. It holds the whole of a small space. Of a
// large one it holds a changing part: the most promising so far, their neighbours, and random ones.
#pragma once

#include <unordered_set>

#include "tuner/search/features.h"

namespace lwstune::internal::inline tuner {

// A hash that stands for a candidate or, given program_of(), for its program.
uint64_t key_of(std::span<const int64_t> values);

struct Candidate {
  Point point;
  Features features;
  uint64_t key;
  uint64_t program;  // its key
  double expected_improvement = 0;
  double build_seconds = 0;
  bool is_next_to_best = false;
  std::vector<float> embedding{};  // the early model's
};

class WorkingSet {
 public:
  WorkingSet(const Space& space, std::mt19937_64& random);

  std::vector<Candidate>& candidates() { return candidates_; }
  const std::vector<Candidate>& candidates() const { return candidates_; }
  // Whether no untried candidate is left outside it.
  bool is_whole() const { return is_whole_; }

  // It will not be offered again.
  void close(const Point& point);
  // Unless it is closed, or here already.
  void add(const Point& point);
  // Exchanges the least promising for random ones.
  void renew();

 private:
  const Space& space_;
  std::mt19937_64& random_;
  std::vector<Candidate> candidates_;
  std::unordered_set<uint64_t> known_;  // closed, or among the candidates
  bool is_whole_ = false;
};

}  // namespace lwstune::internal::inline tuner
