#include "tuner/selector/selector_maker.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>

#include "tuner/selector/size_trial.h"
#include "tuner/selector/train_network.h"

namespace lwstune::internal::inline tuner {
namespace {

// Another build or choice must make the mean this much faster.
constexpr double kLeastBuildGain = 1e-4;
constexpr double kLeastChoiceGain = 5e-4;
constexpr size_t kMostAwkwardTiles = 8;
constexpr int64_t kLargestAwkwardTile = 4096;
// For a choice whose constraints bar the usual ones.
constexpr size_t kOwnAwkwardSizes = 5;
constexpr int kClimbingSteps = 500;
constexpr size_t kFallbacksForASize = 3;
constexpr size_t kUntimedSizes = 48;
constexpr int kDrawsForOne = 64;
// Of every four further sizes, one is held out, one is random, and two are in doubt.
constexpr size_t kDrawCycle = 4;
constexpr size_t kDrawsForAFit = 32;
constexpr int kRivalsInDoubt = 24;
// No size is drawn that would take more than this share of the time that is left.
constexpr double kMostShareForASize = 0.25;
constexpr size_t kLessons = 3000;
// Where one choice serves all, more sizes only measure it.
constexpr size_t kDrawsForOneChoice = 32;

bool allows(const LaunchFormula& formula, const SizeValues& sizes) {
  KernelLaunch launch;
  return formula.evaluate(sizes, launch);
}

bool any_allows(const Formulas& formulas, const SizeValues& sizes) {
  return std::ranges::any_of(formulas, [&](auto* one) { return allows(*one, sizes); });
}

}  // namespace

SelectorMaker::SelectorMaker(const Case& family, const DeviceLimits& limits, DrawnSizes* drawn,
                             uint64_t seed)
    : family_(family),
      covers_(*family.rules()->covers()),
      limits_(limits),
      drawn_(drawn),
      random_(seed),
      draws_(family.rules()->draws(limits, random_())),
      pool_(family, limits) {}

void SelectorMaker::consider(std::span<const LaunchConfig> shortlist,
                             std::vector<LaunchConfig> reserves) {
  for (const LaunchConfig& candidate : shortlist) pool_.add(candidate);
  reserves_ = std::move(reserves);
  // Another build costs nothing where none is run.
  for (size_t i = 0; drawn_ == nullptr && i < reserves_.size(); ++i) pool_.add(reserves_[i]);
}

void SelectorMaker::learn_from(const Params& sizes, double weight, const SearchProgress& search) {
  const std::optional<SizeValues> values = covers_.values_of(sizes);
  if (!values || !covers_.contains(*values)) return;
  SizeSample& sample = pool_.samples().emplace_back(SizeSample{*values, Role::kSearched, weight});
  bool is_in_doubt = false;
  for (const LaunchFormula* formula : pool_.all()) {
    const std::optional<LaunchConfig> config = formula->candidate_at(*values);
    const auto tried = config ? search.trials.find(*config) : search.trials.end();
    if (tried == search.trials.end()) continue;
    if (tried->second.ok()) {
      sample.times[formula->choice()] = tried->second.ratio;
    } else if (drawn_ == nullptr) {
      sample.faults[formula->choice()] = {tried->second.fault};
    } else {
      is_in_doubt = true;
    }
  }
  pool_.weed_out(sample);
  if (is_in_doubt) awkward_.push_back(*values);
}

SizeSample* SelectorMaker::add_sample(const SizeValues& sizes, Role role) {
  for (SizeSample& sample : pool_.samples()) {
    // A size that is held out must be new, and any other counts once.
    if (sample.sizes == sizes && (role != Role::kAwkward || sample.role == role)) return nullptr;
  }
  const CasePtr one = family_.rules()->at(covers_.named(sizes), limits_);
  return one ? &pool_.samples().emplace_back(SizeSample{sizes, role, one->weight}) : nullptr;
}

std::optional<SizeValues> SelectorMaker::draw(const Deadline& deadline) {
  const SizeSample* largest = nullptr;
  for (const SizeSample& sample : pool_.samples()) {
    if (sample.seconds > 0 &&
        (largest == nullptr || volume_of(sample.sizes) > volume_of(largest->sizes)))
      largest = &sample;
  }
  for (int tries = 0; tries < kDrawsForOne; ++tries) {
    std::optional<SizeValues> sizes = tries % 2 == 0 ? draws_.random() : draws_.round();
    if (!sizes || !any_allows(pool_.all(), *sizes) ||
        std::ranges::count(pool_.samples(), *sizes, &SizeSample::sizes) > 0)
      continue;
    const double seconds =
        largest == nullptr
            ? 0
            : largest->seconds * std::sqrt(volume_of(*sizes) / volume_of(largest->sizes));
    if (seconds <= kMostShareForASize * deadline.left()) return sizes;
  }
  return std::nullopt;
}

std::optional<SizeValues> SelectorMaker::draw_in_doubt(const SizeModel& model,
                                                       const Deadline& deadline) {
  std::pair<double, std::optional<SizeValues>> most{-1, std::nullopt};
  for (int i = 0; i < kRivalsInDoubt; ++i) {
    if (std::optional<SizeValues> sizes = draw(deadline))
      most = std::max(most, {model.doubt(*sizes), sizes});
  }
  return most.second;
}

// Constraints may bar every build that was fast at the tuned sizes.
void SelectorMaker::add_fallbacks(const SizeSample& sample, const LaunchConfig& baseline) {
  size_t added = 0;
  for (const LaunchConfig& reserve : reserves_) {
    if (added < kFallbacksForASize && allows(pool_.formula_for(reserve), sample.sizes))
      added += pool_.add(reserve) != nullptr ? 1 : 0;
  }
  pool_.add(baseline);
}

bool SelectorMaker::try_at(SizeSample& sample, const Formulas& formulas) {
  Formulas untried;
  std::ranges::copy_if(formulas, std::back_inserter(untried), [&](const LaunchFormula* one) {
    return !sample.has_tried(one->choice()) && allows(*one, sample.sizes);
  });
  const bool needs_fallback = !any_allows(pool_.all(), sample.sizes);
  if (untried.empty() && (!needs_fallback || !opened_.insert(sample.sizes).second)) return true;
  const Formulas before = pool_.all();
  const Params sizes = covers_.named(sample.sizes);
  const Stopwatch watch;
  in_context("at " + sizes_text(sizes), [&] {
    Workload& workload = drawn_->open_drawn(family_.rules()->at(sizes, limits_));
    if (workload.review().leaves_output_unwritten && writes_all_at_tuned_size_) {
      fail(StatusCode::kWrongOutput,
           "the baseline ({}) leaves some of its output unwritten, unlike at {}, so it cannot "
           "judge. "
           "Add a constraint, or give a 'reference'",
           to_string(workload.default_candidate()), sizes_text(family_.sizes));
    }
    if (needs_fallback) {
      add_fallbacks(sample, workload.default_candidate());
      untried = pool_.all();
    }
    try_at_size(workload, pool_.formula_for(workload.default_candidate()), untried, clock_, sample);
  });
  sample.seconds += watch.seconds();
  for (const auto& [choice, trial] : sample.faults) drawn_->on_failure(choice, trial.fault);
  for (const std::string& message : pool_.weed_out(sample)) drawn_->warn(message);
  return pool_.all() == before && std::ranges::none_of(untried, [&](const LaunchFormula* one) {
           return sample.faults.contains(one->choice());
         });
}

void SelectorMaker::time_shortlist(size_t count, const Deadline& deadline) {
  // One that the device must skip says nothing.
  std::ignore = to_status([&] {
    const CasePtr tuned = drawn_ != nullptr ? family_.rules()->at(family_.sizes, limits_) : nullptr;
    if (tuned)
      writes_all_at_tuned_size_ = !drawn_->open_drawn(tuned).review().leaves_output_unwritten;
  });
  for (size_t i = 0; i < count && drawn_ != nullptr && pool_.all().size() > 1; ++i) {
    const std::optional<SizeValues> sizes = draw(deadline);
    if (!sizes || deadline.passed()) break;
    if (SizeSample* sample = add_sample(*sizes, Role::kDrawn)) try_at(*sample, pool_.all());
  }
}

// Without a device, these have no times. They stand for the sizes that bar what won at a tuned one.
void SelectorMaker::add_unserved_sizes() {
  std::set<LaunchConfig> winners;
  for (const SizeSample& sample : pool_.samples()) {
    for (const auto& [choice, time] : sample.times) {
      if (time == sample.best_time()) winners.insert(choice);
    }
  }
  for (size_t i = 0; i < kUntimedSizes; ++i) {
    const std::optional<SizeValues> sizes = draws_.random();
    const auto is_barred = [&](const LaunchFormula* one) {
      return winners.contains(one->choice()) && !allows(*one, *sizes);
    };
    if (sizes && std::ranges::any_of(pool_.all(), is_barred)) add_sample(*sizes, Role::kDrawn);
  }
}

void SelectorMaker::add_awkward_sizes() {
  std::set<int64_t> all;
  for (const LaunchFormula* formula : pool_.all()) {
    for (const SizeInput& waste : tiles_of(*formula, covers_)) all.insert(waste.tile);
    for (const auto& [name, value] : formula->choice().params) all.insert(value);
  }
  std::erase_if(all, [](int64_t tile) { return tile < 2 || tile > kLargestAwkwardTile; });
  // Beside a multiple of a power of two is also beside a multiple of each smaller one.
  std::vector<int64_t> tiles(all.rbegin(), all.rend());
  std::ranges::stable_partition(tiles, [&](int64_t tile) {
    return tile == *all.rbegin() || !std::has_single_bit(static_cast<uint64_t>(tile));
  });
  tiles.resize(std::min(tiles.size(), kMostAwkwardTiles));
  std::ranges::copy(draws_.awkward(tiles), std::back_inserter(awkward_));
  std::ranges::stable_sort(awkward_, {}, volume_of);
  for (const SizeValues& sizes : awkward_) add_sample(sizes, Role::kAwkward);
}

// It is kept only for sizes that ask no more than it has taken, and the most need not be at a
// corner.
void SelectorMaker::add_most_demanding_sizes(const LaunchFormula& formula) {
  std::vector<SizeValues> legal;
  for (const SizeSample& sample : pool_.samples()) {
    if (allows(formula, sample.sizes)) legal.push_back(sample.sizes);
  }
  if (legal.empty() || formula.has_fixed_demands()) return;
  const size_t count = formula.demands(legal.front()).size();
  // Each demand, and then all together.
  for (size_t place = 0; place <= count; ++place) {
    const auto demand = [&](const SizeValues& sizes) {
      const std::vector<int64_t> all = formula.demands(sizes);
      return place < count ? static_cast<double>(all[place]) : volume_of(all);
    };
    SizeValues most = std::ranges::max(legal, {}, demand);
    for (int step = 0; step < kClimbingSteps; ++step) {
      const std::optional<SizeValues> near = draws_.near(most);
      if (near && allows(formula, *near) && demand(*near) > demand(most)) most = *near;
    }
    add_sample(most, Role::kAwkward);
  }
}

void SelectorMaker::add_awkward_sizes_for(const LaunchFormula& formula) {
  const Conditions conditions = formula.conditions();
  size_t added = 0;
  for (const SizeValues& sizes : awkward_) {
    if (allows(formula, sizes) || (added >= kOwnAwkwardSizes && &sizes != &awkward_.back()))
      continue;
    const std::optional<SizeValues> near = draws_.nearest(sizes, conditions);
    added += near && add_sample(*near, Role::kAwkward) != nullptr ? 1 : 0;
  }
}

std::vector<LaunchConfig> SelectorMaker::pick(size_t max_builds, std::vector<SizeTimes> tuned) {
  for (SizeTimes& size : tuned) {
    std::erase_if(size.times, [&](const auto& one) { return pool_.has_failed(one.first); });
    // The pool has them again, with the same weight.
    if (drawn_ == nullptr) size.weight *= 1e-3;
  }
  std::ranges::transform(pool_.times_of(pool_.all()), std::back_inserter(tuned), by_build);
  size_t count = max_builds > 0 ? max_builds : kUsualSelectorBuilds;
  Subset best = best_subset(tuned, count, kLeastBuildGain);
  // Constraints may need more, to serve every size.
  while (max_builds == 0 && best.share == 0 && best.chosen.size() == count && count < kMaxChoices)
    best = best_subset(tuned, ++count, kLeastBuildGain);
  const std::vector<LaunchConfig>& builds = best.chosen;

  Formulas of_builds = pool_.all();
  std::erase_if(of_builds, [&](const LaunchFormula* one) {
    return std::ranges::count(builds, build_of(one->choice())) == 0;
  });
  chosen_.clear();
  for (const LaunchConfig& choice :
       best_subset(pool_.times_of(of_builds), kMaxChoices, kLeastChoiceGain).chosen)
    chosen_.push_back(*std::ranges::find(of_builds, choice, &LaunchFormula::choice));
  return builds;
}

// The small sizes first, so that a failure there saves the large ones' time.
bool SelectorMaker::check_chosen() {
  if (drawn_ == nullptr) return true;
  const size_t known = pool_.samples().size();
  for (const LaunchFormula* formula : chosen_) {
    if (!has_own_sizes_.insert(formula->choice()).second) continue;
    add_awkward_sizes_for(*formula);
    add_most_demanding_sizes(*formula);
  }
  std::vector<SizeSample*> awkward;
  for (SizeSample& sample : pool_.samples()) {
    if (sample.role == Role::kAwkward) awkward.push_back(&sample);
  }
  std::ranges::stable_sort(awkward, {}, [](auto* one) { return volume_of(one->sizes); });
  return std::ranges::all_of(awkward,
                             [&](SizeSample* sample) { return try_at(*sample, chosen_); }) &&
         (known == pool_.samples().size() ||
          std::ranges::all_of(awkward, [&](auto* one) { return any_allows(chosen_, one->sizes); }));
}

std::vector<LaunchConfig> SelectorMaker::choose(size_t max_builds,
                                                const std::vector<SizeTimes>& tuned) {
  if (drawn_ == nullptr) add_unserved_sizes();
  if (drawn_ != nullptr && has_own_sizes_.empty()) add_awkward_sizes();
  while (true) {
    std::vector<LaunchConfig> builds = pick(max_builds, tuned);
    if (!check_chosen()) continue;
    if (chosen_.empty())
      fail(StatusCode::kWrongOutput, "no build is right at every size that it allows");
    for (const SizeSample& sample : pool_.samples()) {
      if (drawn_ == nullptr || any_allows(chosen_, sample.sizes)) continue;
      drawn_->warn(
          fmt::format("none of the selector's builds allows sizes such as {}, so they are misses{}",
                      sizes_text(covers_.named(sample.sizes)),
                      builds.size() == max_builds ? "; a larger --max-builds may mend that" : ""));
      break;
    }
    return builds;
  }
}

bool SelectorMaker::time_choices(size_t count, const Deadline& deadline) {
  std::optional<SizeModel> model;
  if (chosen_.size() == 1) count = std::min(count, kDrawsForOneChoice);
  for (size_t i = 0; i < count && drawn_ != nullptr; ++i) {
    const bool is_held_out = i % kDrawCycle == 0 || chosen_.size() == 1;
    const bool is_in_doubt = !is_held_out && i % kDrawCycle > 1;
    if (i % kDrawsForAFit == 0) model.reset();
    if (is_in_doubt && !model) model.emplace(covers_, chosen_, training_samples(), random_());
    const std::optional<SizeValues> sizes =
        is_in_doubt ? draw_in_doubt(*model, deadline) : draw(deadline);
    if (!sizes || deadline.passed()) break;
    SizeSample* sample = add_sample(*sizes, is_held_out ? Role::kHeldOut : Role::kDrawn);
    if (sample == nullptr) continue;
    try_at(*sample, is_held_out ? pool_.all() : chosen_);
    if (std::ranges::any_of(chosen_,
                            [&](auto* one) { return std::ranges::count(pool_.all(), one) == 0; }))
      return false;
  }
  return true;
}

std::vector<const SizeSample*> SelectorMaker::training_samples() const {
  std::vector<const SizeSample*> samples;
  for (const SizeSample& sample : pool_.samples()) {
    if (sample.role != Role::kHeldOut && !sample.times.empty()) samples.push_back(&sample);
  }
  return samples;
}

SelectorQuality SelectorMaker::judge(const Selector& selector) const {
  const LoadedSelector loaded(selector, family_.rules()->family());
  std::vector<double> shares;
  std::vector<double> default_shares;
  KernelLaunch launch;
  for (const SizeSample& sample : pool_.samples()) {
    if (sample.role != Role::kHeldOut || sample.default_time == 0) continue;
    const std::optional<size_t> place = loaded.choose(sample.sizes, launch);
    const auto time =
        place ? sample.times.find(selector.choices[*place].config) : sample.times.end();
    // The default may be a build that was left out, and then it is no rival.
    const double best = pool_.left_out().empty() || sample.times.empty()
                            ? std::min(sample.best_time(), sample.default_time)
                            : sample.best_time();
    shares.push_back(best / (time == sample.times.end() ? sample.default_time : time->second));
    default_shares.push_back(best / sample.default_time);
  }
  return quality_of(std::move(shares), default_shares);
}

Selector SelectorMaker::fit() {
  const std::vector<const SizeSample*> samples = training_samples();
  const SizeModel model(covers_, chosen_, samples, random_());
  std::vector<Lesson> lessons;
  for (size_t i = 0; i < kLessons && chosen_.size() > 1; ++i) {
    // Half lie near timed sizes, which crowd where the choice changes.
    const bool is_near = i % 2 == 0 && !samples.empty();
    std::optional<SizeValues> sizes =
        is_near ? draws_.near(samples[random_() % samples.size()]->sizes) : draws_.random();
    if (sizes && !any_allows(chosen_, *sizes))
      sizes = draws_.nearest(*sizes, chosen_[random_() % chosen_.size()]->conditions());
    if (!sizes) continue;
    if (auto losses = model.predict(*sizes); losses.size() > 1)
      lessons.push_back({*sizes, std::move(losses)});
  }
  Selector selector{covers_, family_.sizes, limits_};
  for (const LaunchFormula* formula : chosen_)
    selector.choices.push_back({formula->choice(), drawn_ != nullptr ? pool_.most_taken(*formula)
                                                                     : std::vector<int64_t>()});
  selector.network = train_network(model.inputs(), chosen_.size(), lessons, random_());
  selector.left_out = pool_.left_out();
  selector.awkward_sizes = std::ranges::count(pool_.samples(), Role::kAwkward, &SizeSample::role);
  selector.timed_sizes = std::ssize(samples);
  selector.quality = judge(selector);
  return selector;
}

}  // namespace lwstune::internal::inline tuner
