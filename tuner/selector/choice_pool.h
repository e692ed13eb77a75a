// The choices that a selector may take, and what has been seen of them at each size.
#pragma once

#include <deque>
#include <set>

#include "runtime/database/selector.h"
#include "tuner/findings/best_builds.h"
#include "tuner/selector/size_sample.h"
#include "workloads/case.h"

namespace lwstune::internal::inline tuner {

// The same build, with every local size left to the driver. That suits the most sizes.
LaunchConfig with_open_local_sizes(LaunchConfig config);

class ChoicePool {
 public:
  // `family` is any case of the family.
  ChoicePool(const Case& family, const DeviceLimits& limits);

  // Takes the candidate's choice in, unless it has failed. Null then.
  const LaunchFormula* add(const LaunchConfig& candidate);
  const Formulas& all() const { return usable_; }
  LaunchFormula formula_for(const LaunchConfig& candidate) const;

  std::deque<SizeSample>& samples() { return samples_; }
  const std::deque<SizeSample>& samples() const { return samples_; }

  // Leaves out those that have failed at this sample. Returns what to tell the user of each.
  std::vector<std::string> weed_out(const SizeSample& sample);
  const std::map<std::string, std::string>& left_out() const { return left_out_; }
  bool has_failed(const LaunchConfig& build) const { return failed_builds_.contains(build); }
  // Of its demands(), at the sizes where it has run. Empty if they are the same at all.
  std::vector<int64_t> most_taken(const LaunchFormula& formula) const;

  // For each size that is not held out. A choice that is legal but was not timed is estimated.
  std::vector<SizeTimes> times_of(const Formulas& formulas) const;

 private:
  bool is_past_its_limits(const LaunchConfig& choice);
  bool is_builds_fault(const LaunchConfig& choice, const SizeSample& sample) const;

  const Covers& covers_;
  std::string described_;  // as JSON
  Params example_;
  DeviceLimits limits_;
  std::map<LaunchConfig, LaunchFormula> formulas_;
  Formulas usable_;
  std::set<LaunchConfig> failed_builds_;
  std::map<std::string, std::string> left_out_;
  std::deque<SizeSample> samples_;
};

}  // namespace lwstune::internal::inline tuner
