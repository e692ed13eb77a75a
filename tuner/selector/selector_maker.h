// Makes a family's selector. It times a shortlist of builds at sizes of its own drawing, chooses a
// few, checks those at awkward sizes, times them where the choice is in doubt, and fits a network.
#pragma once

#include "base/error.h"
#include "tuner/selector/choice_pool.h"
#include "tuner/selector/size_model.h"

namespace lwstune::internal::inline tuner {

// Unless it is told otherwise, or constraints need more.
constexpr size_t kUsualSelectorBuilds = 8;

// Where it runs its builds at other sizes.
class DrawnSizes {
 public:
  virtual ~DrawnSizes() = default;
  // The last one is closed.
  virtual Workload& open_drawn(const CasePtr& one) = 0;
  virtual void on_failure(const LaunchConfig& choice, Fault fault) = 0;
  virtual void warn(const std::string& message) = 0;
};

class SelectorMaker {
 public:
  // `family` is any of its cases. Without `drawn`, it learns only from searches.
  SelectorMaker(const Case& family, const DeviceLimits& limits, DrawnSizes* drawn, uint64_t seed);

  // `reserves` are all other builds, the best first, for sizes that the shortlist cannot serve.
  void consider(std::span<const LaunchConfig> shortlist, std::vector<LaunchConfig> reserves);
  // A size at which the search has rejected a choice is checked again, as an awkward one.
  void learn_from(const Params& sizes, double weight, const SearchProgress& search);

  // Each of these three fails, naming the size, where nothing can be judged.
  void time_shortlist(size_t count, const Deadline& deadline);
  // The builds that serve the drawn sizes best, and all of `tuned`. Each has passed its checks.
  std::vector<LaunchConfig> choose(size_t max_builds, const std::vector<SizeTimes>& tuned);
  // Returns false if a choice has failed, so that choose() is needed again.
  bool time_choices(size_t count, const Deadline& deadline);

  Selector fit();

 private:
  using Role = SizeSample::Role;

  // Null for a size that no candidate is legal at.
  SizeSample* add_sample(const SizeValues& sizes, Role role);
  std::optional<SizeValues> draw(const Deadline& deadline);
  std::optional<SizeValues> draw_in_doubt(const SizeModel& model, const Deadline& deadline);
  // Those that are legal and untried there. Returns false if the pool has changed.
  bool try_at(SizeSample& sample, const Formulas& formulas);
  void add_fallbacks(const SizeSample& sample, const LaunchConfig& baseline);
  void add_unserved_sizes();
  void add_awkward_sizes();
  void add_most_demanding_sizes(const LaunchFormula& formula);
  void add_awkward_sizes_for(const LaunchFormula& formula);
  std::vector<LaunchConfig> pick(size_t max_builds, std::vector<SizeTimes> tuned);
  bool check_chosen();
  std::vector<const SizeSample*> training_samples() const;
  SelectorQuality judge(const Selector& selector) const;

  const Case& family_;
  const Covers& covers_;
  DeviceLimits limits_;
  DrawnSizes* drawn_;
  std::mt19937_64 random_;
  SizeDraws draws_;
  ChoicePool pool_;
  std::vector<LaunchConfig> reserves_;
  Formulas chosen_;
  std::vector<SizeValues> awkward_;       // for all choices
  std::set<LaunchConfig> has_own_sizes_;  // those that awkward sizes have been added for
  std::set<SizeValues> opened_;
  bool writes_all_at_tuned_size_ = false;
  Clock clock_ = Clock::kDevice;
};

}  // namespace lwstune::internal::inline tuner
