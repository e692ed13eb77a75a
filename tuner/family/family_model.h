// Chooses which settings to build for a family. One forest learns from every size how near a
// setting comes to that size's best. A setting is worth what it is expected to gain, summed over
// the sizes, so one that would win only where another already does is passed over.
#pragma once

#include <random>
#include <set>

#include "runtime/database/search.h"
#include "spec/kernel/space.h"
#include "tuner/search/forest.h"

namespace lwstune::internal::inline tuner {

// One size of a family.
struct FamilyMember {
  Params sizes;
  SearchProgress search{};
  std::optional<LaunchConfig> winner{};  // that is stored for it
  std::vector<LaunchConfig> hints{};     // the winners of similar cases
  std::vector<LaunchConfig> leads{};     // the best of earlier searches
  SpacePtr space{};                      // null until it has been opened, and once it has failed
  bool can_be_timed = true;
  double weight = 1;
  bool is_drawn = false;  // it only guides the search, and gets no winner
  // Of its winner.
  bool is_finished = false;
  bool is_restricted = false;  // to a few builds
};

class FamilyModel {
 public:
  FamilyModel(const std::vector<FamilyMember>& members, uint64_t seed)
      : members_(members), random_(seed) {}

  // Learns from the members' searches as they are now. `pending` are being built.
  void refit(const std::vector<LaunchConfig>& pending);
  // The best setting that is not taken. It is then taken.
  std::optional<LaunchConfig> propose();
  void take(const LaunchConfig& setting) { taken_.insert(setting); }
  bool is_taken(const LaunchConfig& setting) const { return taken_.contains(setting); }

 private:
  struct Proposal {
    LaunchConfig setting;
    // By scored member. Both are 0 where it does not allow the setting.
    std::vector<Forest::Prediction> speeds{};
    bool is_neighbour = false;  // of some size's best
  };

  Features features_at(size_t member, const Point& point) const;
  void fit();
  void gather_proposals();
  Proposal scored(LaunchConfig setting) const;
  double worth(const Proposal& proposal) const;
  void expect(const Proposal& proposal);

  const std::vector<FamilyMember>& members_;
  std::mt19937_64 random_;
  std::set<LaunchConfig> taken_;
  Forest forest_;
  bool has_forest_ = false;
  std::vector<Point> best_;     // by member; empty where nothing has been timed
  std::vector<size_t> scored_;  // the members that proposals are scored at
  // By scored member: 1, or what a pending build is expected to reach.
  std::vector<double> to_beat_;
  std::vector<Proposal> proposals_;
};

}  // namespace lwstune::internal::inline tuner
