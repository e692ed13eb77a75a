// A selector maps any covered sizes to one of a family's few builds, and its launch.
#pragma once

#include "runtime/database/entry.h"
#include "runtime/database/score_network.h"
#include "spec/kernel/launch_formula.h"

namespace lwstune::internal::inline runtime {

// A build, with a local size where that is free.
struct Choice {
  LaunchConfig config;
  // Where its groups or its local memory follow the sizes: the most that it has been seen to take.
  std::vector<int64_t> most_demands{};
};

// On sizes that it did not learn from, as shares of the best time that any candidate had there.
struct SelectorQuality {
  int64_t sizes = 0;
  double share = 0;      // the geometric mean
  double low_share = 0;  // at the 5th percentile
  double default_share = 0;
};

SelectorQuality quality_of(std::vector<double> shares, std::span<const double> default_shares);

struct Selector {
  Covers covers;
  Params example;  // sizes at which the family's description can be read
  DeviceLimits limits;
  std::vector<Choice> choices{};
  ScoreNetwork network{};

  // Its case hash is of all that it was made for.
  Origin origin{};
  std::string family_hash{};  // of its case, but for the sizes
  std::string family{};       // its key in the database's `families`
  std::string date{};
  int64_t max_builds = 0;  // as it was given; 0 for none
  int64_t timed_sizes = 0;
  int64_t awkward_sizes = 0;
  SelectorQuality quality{};
  // For people: by build, the size at which it failed, and how.
  std::map<std::string, std::string> left_out{};

  size_t builds() const;
};

Json to_json(const Selector& selector);
// Its choices have been checked as they stand, so it is empty for one that was edited.
std::optional<Selector> selector_from(const Json& value);

// It stands in the place of one that no longer holds, so that a merge does not bring that back.
Json removed_selector(const std::string& source_hash);
// For example "M=16..4096 N=16..4096, 8 builds".
std::string to_string(const Selector& selector);

// Ready to answer.
class LoadedSelector {
 public:
  // Fails if `family` does not describe its choices.
  LoadedSelector(const Selector& selector, const Json& family);

  const Covers& covers() const { return covers_; }
  const Params& example() const { return example_; }
  const ScoreNetwork& network() const { return network_; }
  const std::vector<LaunchFormula>& formulas() const { return formulas_; }

  // The place of the best choice that is legal, whose stages, counts and options it writes. Empty
  // for sizes that are not covered, or that no choice allows. `accepts` may turn one down.
  std::optional<size_t> choose(std::span<const int64_t> sizes, KernelLaunch& launch,
                               const std::function<bool(size_t)>& accepts = {}) const;

 private:
  Covers covers_;
  Params example_;
  ScoreNetwork network_;
  std::vector<LaunchFormula> formulas_;
};

}  // namespace lwstune::internal::inline runtime
