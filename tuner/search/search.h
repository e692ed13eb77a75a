// Decides what to try next from what has been tried. It builds and launches nothing itself.
//
// One forest predicts a candidate's speed, where a failure counts as none, and another its build's
// time. The search proposes the candidate with the most expected improvement for its cost.
// The first few of those come from an EarlyModel instead, where builds are slow or earlier searches
// are known. Proposals need not wait for earlier ones to be told, so any number can be building at
// once.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "base/stopwatch.h"
#include "tuner/search/early_model.h"

namespace lwstune::internal::inline tuner {

class Search {
 public:
  Search(const Space& space, uint64_t seed, std::span<const EarlierSearch> earlier = {},
         bool has_slow_builds = false);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  // It will not be proposed again.
  void close(const Point& point) { open_.close(point); }
  // An empty time is a failure. Telling again corrects the earlier time.
  void tell(const Point& point, std::optional<double> time);
  void tell_build(const Point& point, double seconds);

  // What trying a candidate would cost, in any unit. Empty for one that may not be tried now.
  using CostOf = std::function<std::optional<double>(const Candidate&)>;
  // It stays open until it is taken.
  std::optional<Point> propose(const CostOf& cost_of);
  void take(const Point& point);

  // Those that it is choosing among, and whether they are all that are left.
  const std::vector<Candidate>& open() const { return open_.candidates(); }
  bool sees_all() const { return open_.is_whole(); }

 private:
  struct Observation {
    Point point;
    Features features;
    double value;  // a speed, or the logarithm of a build's seconds
    bool is_tabu = false;
  };

  bool is_tabu(const Point& point) const;
  const Observation* best(bool leaves_out_tabu) const;
  void follow_peak(size_t fresh);
  std::vector<const Observation*> training_set(bool leaves_out_tabu);
  bool is_refresh_due() const;
  std::unordered_set<uint64_t> add_neighbours_of_best(
      const std::vector<const Observation*>& ranking);
  void refresh();
  void refresh_early();
  void score(size_t from, bool leaves_out_tabu);

  const Space& space_;
  std::mt19937_64 random_;
  WorkingSet open_;
  std::vector<Observation> speeds_;
  std::unordered_map<uint64_t, size_t> places_;  // in speeds_, by key
  std::deque<Observation> builds_;               // the latest
  std::optional<EarlyModel> early_model_;        // until the forests take over
  std::vector<Point> pending_;                   // taken, and not yet told
  size_t fitted_turns_ = 0;
  Forest speed_model_;
  Forest build_model_;
  bool has_speed_model_ = false;
  size_t fitted_ = 0;  // observations at the last fit
  Stopwatch since_fit_;
  size_t refreshes_ = 0;

  std::vector<Point> tabu_centres_;
  double peak_speed_ = 0;  // outside the tabu regions
  size_t stalled_ = 0;
  size_t turns_ = 0;
};

}  // namespace lwstune::internal::inline tuner
