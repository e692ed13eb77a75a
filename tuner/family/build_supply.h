// Keeps a family's compilers busy with the settings that its model asks for.
#pragma once

#include "tuner/family/tune_family.h"

namespace lwstune::internal::inline tuner {

class BuildSupply {
 public:
  // It first builds the members' winners, with those of similar cases, and nothing else that has
  // been tried at every size.
  BuildSupply(FamilyWorkload& workload, const std::vector<FamilyMember>& members, uint64_t seed);

  // In the order in which they ended.
  const std::vector<LaunchConfig>& built() const { return built_; }
  // Those of them that have not been retired.
  const std::vector<LaunchConfig>& kept() const { return kept_; }
  size_t pending() const { return pending_.size(); }
  bool has_chosen_any() const { return !wanted_.empty(); }
  double mean_build_seconds() const;

  // For a member that has just been opened. Its default is built, and its other guesses will be.
  void note_open(size_t member, const LaunchConfig& default_candidate);
  // After a member's trials have changed. It gives the search the builds' true lengths.
  void note_visit(size_t member, SearchProgress& search);

  // A candidate of the open member. False if it has none left.
  bool compile_another(size_t member, bool may_choose);
  // Takes in those that have ended, or the first that ends by the deadline.
  void collect(const Deadline& deadline);
  // If there are many, frees those among the first `seen` that are not near any size's best.
  void retire_slow_builds(size_t seen);

 private:
  void add(const LaunchConfig& setting);
  bool may_be_of_use(const LaunchConfig& setting) const;
  std::optional<LaunchConfig> propose();
  std::optional<LaunchConfig> next_choice(size_t member, bool may_choose);

  FamilyWorkload& workload_;
  const std::vector<FamilyMember>& members_;
  FamilyModel model_;
  std::vector<LaunchConfig> built_;
  std::vector<LaunchConfig> kept_;
  std::vector<LaunchConfig> retired_;  // and not yet freed
  std::set<LaunchConfig> defaults_;
  std::vector<LaunchConfig> pending_;
  std::vector<LaunchConfig> wanted_;  // chosen, and built once a size that allows them is open
  std::map<LaunchConfig, double> build_seconds_;
  double all_build_seconds_ = 0;
  bool has_news_ = true;
  Deadline next_fit_{0};
};

}  // namespace lwstune::internal::inline tuner
