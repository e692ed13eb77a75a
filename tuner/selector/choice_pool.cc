#include "tuner/selector/choice_pool.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/similarity.h"
#include "workloads/redaction.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr double kEstimateMargin = 1.05;
constexpr double kUntimedRatio = 2;
// They are there to be served, and are not what applications mostly ask for.
constexpr double kAwkwardWeight = 0.1;

// To the best's time: at this sample, or else a little worse than at the nearest that has timed it.
double ratio_of(const LaunchConfig& choice, const SizeSample& sample,
                const std::multimap<double, const SizeSample*>& nearest) {
  if (sample.times.contains(choice)) return sample.times.at(choice) / sample.best_time();
  for (const auto& [distance, other] : nearest) {
    if (other->times.contains(choice))
      return kEstimateMargin * other->times.at(choice) / other->best_time();
  }
  return kUntimedRatio;
}

}  // namespace

LaunchConfig with_open_local_sizes(LaunchConfig config) {
  const LaunchConfig build = build_of(config);
  for (auto& [name, value] : config.params) {
    if (!build.params.contains(name)) value = name.ends_with('x') ? 0 : 1;
  }
  return setting_of(std::move(config));
}

ChoicePool::ChoicePool(const Case& family, const DeviceLimits& limits)
    : covers_(*family.rules()->covers()),
      described_(compact_json(family.rules()->family())),
      example_(family.sizes),
      limits_(limits) {}

LaunchFormula ChoicePool::formula_for(const LaunchConfig& candidate) const {
  return {Json::parse(described_), example_, limits_, candidate};
}

const LaunchFormula* ChoicePool::add(const LaunchConfig& candidate) {
  if (has_failed(build_of(candidate))) return nullptr;
  LaunchFormula made = formula_for(candidate);
  const LaunchConfig choice = made.choice();
  const auto [at, is_new] = formulas_.emplace(choice, std::move(made));
  if (is_new) usable_.push_back(&at->second);
  return std::ranges::count(usable_, &at->second) > 0 ? &at->second : nullptr;
}

std::vector<int64_t> ChoicePool::most_taken(const LaunchFormula& formula) const {
  std::vector<int64_t> most;
  for (const SizeSample& sample : samples_) {
    if (formula.has_fixed_demands() || !sample.times.contains(formula.choice())) continue;
    const std::vector<int64_t> asked = formula.demands(sample.sizes);
    most.resize(asked.size());
    std::ranges::transform(most, asked, most.begin(), std::ranges::max);
  }
  return most;
}

// Too large a group, or too much local memory, rules out only the sizes that ask for as much.
bool ChoicePool::is_past_its_limits(const LaunchConfig& choice) {
  LaunchFormula& formula = formulas_.at(choice);
  formula.limit_demands(most_taken(formula));
  KernelLaunch launch;
  return std::ranges::none_of(samples_, [&](const SizeSample& sample) {
    return sample.faults.contains(choice) && formula.evaluate(sample.sizes, launch);
  });
}

bool ChoicePool::is_builds_fault(const LaunchConfig& choice, const SizeSample& sample) const {
  const Fault fault = sample.faults.at(choice).fault;
  if (fault == Fault::kIllegal || fault == Fault::kRefused) return false;
  if (fault == Fault::kUnstable || fault == Fault::kBuild) return true;
  const auto is_of_build = [&](const auto& tried) {
    return build_of(tried.first) == build_of(choice);
  };
  const auto choices = std::ranges::count_if(formulas_, is_of_build);
  // A fault at one local size says little of the others.
  return std::ranges::none_of(sample.times, is_of_build) &&
         std::ranges::count_if(sample.faults, is_of_build) >= std::min<ptrdiff_t>(2, choices);
}

std::vector<std::string> ChoicePool::weed_out(const SizeSample& sample) {
  std::vector<std::string> messages;
  for (const auto& failed : sample.faults) {
    const auto& [choice, trial] = failed;
    const auto is_it = [&](const LaunchFormula* one) { return one->choice() == failed.first; };
    if (std::ranges::none_of(usable_, is_it)) continue;
    const bool is_refused = trial.fault == Fault::kIllegal || trial.fault == Fault::kRefused;
    if (is_refused && is_past_its_limits(choice)) continue;
    const LaunchConfig build = build_of(choice);
    if (is_builds_fault(choice, sample)) failed_builds_.insert(build);
    std::erase_if(usable_, [&](const LaunchFormula* one) {
      return is_it(one) || has_failed(build_of(one->choice()));
    });
    // The search would not have told of it either.
    if (trial.fault == Fault::kIllegal && choice != with_open_local_sizes(choice)) continue;
    const std::string label =
        has_failed(build) ? to_string(build) : to_string(choice) + (choice.lws ? "" : " lws=auto");
    const std::string place = "at " + sizes_text(covers_.named(sample.sizes));
    left_out_[label] = place + ": " + redacted(trial.reason());
    messages.push_back(fmt::format("the selector leaves out {}, which fails {}: {}", label, place,
                                   split(trial.reason(), "\n").front()));
  }
  return messages;
}

std::vector<SizeTimes> ChoicePool::times_of(const Formulas& formulas) const {
  std::vector<SizeTimes> all;
  KernelLaunch launch;
  for (const SizeSample& sample : samples_) {
    if (sample.role == SizeSample::Role::kHeldOut) continue;
    const bool is_awkward = sample.role == SizeSample::Role::kAwkward;
    SizeTimes& size =
        all.emplace_back(SizeTimes{{}, sample.weight * (is_awkward ? kAwkwardWeight : 1), false});
    std::multimap<double, const SizeSample*> nearest;
    for (const SizeSample& other : samples_) {
      if (other.role != SizeSample::Role::kHeldOut && !other.times.empty())
        nearest.emplace(shape_distance(covers_.named(sample.sizes), covers_.named(other.sizes)),
                        &other);
    }
    for (const LaunchFormula* formula : formulas) {
      if (formula->evaluate(sample.sizes, launch))
        size.times[formula->choice()] = ratio_of(formula->choice(), sample, nearest);
    }
  }
  return all;
}

}  // namespace lwstune::internal::inline tuner
