#include "tuner/selector/choice_pool.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workloads/redaction.h"

namespace lwstune::internal::inline tuner {
namespace {

// Of the best's time there.
constexpr double kUntimedRatio = 2;
// They are there to be served, and are not what applications mostly ask for.
constexpr double kAwkwardWeight = 0.1;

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

// Too large a group, or too much local memory, rules out only the sizes that ask for as much.
bool ChoicePool::is_past_its_limits(const LaunchConfig& choice) {
  const LaunchFormula unlimited = formula_for(choice);
  std::vector<int64_t> most;
  KernelLaunch launch;
  for (const SizeSample& other : samples_) {
    if (!other.times.contains(choice) || !unlimited.evaluate(other.sizes, launch)) continue;
    const std::vector<int64_t> asked = unlimited.demands(launch, other.sizes);
    most.resize(asked.size());
    std::ranges::transform(most, asked, most.begin(), std::ranges::max);
  }
  LaunchFormula& formula = formulas_.at(choice);
  formula.limit_demands(most_demands_[choice] = most);
  return std::ranges::none_of(samples_, [&](const SizeSample& sample) {
    return sample.faults.contains(choice) && formula.evaluate(sample.sizes, launch);
  });
}

std::vector<std::string> ChoicePool::weed_out(const SizeSample& sample) {
  std::vector<std::string> messages;
  for (const auto& failed : sample.faults) {
    const auto& [choice, trial] = failed;
    const auto is_it = [&](const LaunchFormula* one) { return one->choice() == failed.first; };
    if (std::ranges::none_of(usable_, is_it)) continue;
    const bool is_refused = trial.fault == Fault::kIllegal || trial.fault == Fault::kRefused;
    if (is_refused && is_past_its_limits(choice)) continue;
    // Where it is right at another local size, the build is not to blame.
    const LaunchConfig build = build_of(choice);
    const bool is_builds_fault =
        !is_refused && (trial.fault == Fault::kUnstable ||
                        std::ranges::none_of(sample.times, [&](const auto& right) {
                          return build_of(right.first) == build;
                        }));
    if (is_builds_fault) failed_builds_.insert(build);
    std::erase_if(usable_, [&](const LaunchFormula* one) {
      return is_it(one) || has_failed(build_of(one->choice()));
    });
    // The search would not have told of it either.
    if (trial.fault == Fault::kIllegal && choice != with_open_local_sizes(choice)) continue;
    const std::string label = to_string(is_builds_fault ? build : choice);
    const std::string place = "at " + sizes_text(covers_.named(sample.sizes));
    left_out_[label] = place + ": " + redacted(trial.reason());
    messages.push_back(fmt::format("the selector leaves out {}, which fails {}: {}", label, place,
                                   split(trial.reason(), "\n").front()));
  }
  return messages;
}

Choice ChoicePool::as_stored(const LaunchFormula& formula) const {
  const auto most = most_demands_.find(formula.choice());
  return {formula.choice(), most == most_demands_.end() ? std::vector<int64_t>() : most->second};
}

std::vector<SizeTimes> ChoicePool::times_of(const Formulas& formulas) const {
  std::vector<SizeTimes> all;
  KernelLaunch launch;
  for (const SizeSample& sample : samples_) {
    if (sample.role == SizeSample::Role::kHeldOut) continue;
    const bool is_awkward = sample.role == SizeSample::Role::kAwkward;
    SizeTimes& size =
        all.emplace_back(SizeTimes{{}, sample.weight * (is_awkward ? kAwkwardWeight : 1), false});
    const double untimed = sample.times.empty() ? 1 : kUntimedRatio * sample.best_time();
    for (const LaunchFormula* formula : formulas) {
      if (!formula->evaluate(sample.sizes, launch)) continue;
      const auto time = sample.times.find(formula->choice());
      size.times[formula->choice()] = time == sample.times.end() ? untimed : time->second;
    }
  }
  return all;
}

}  // namespace lwstune::internal::inline tuner
