#include "tuner/selector/size_trial.h"

#include <algorithm>

#include "base/error.h"
#include "base/statistics.h"
#include "tuner/measure/sampler.h"

namespace lwstune::internal::inline tuner {
namespace {

// A round for each. A choice takes part while its time is within that factor of the best's.
constexpr std::array kRoundMargins{1e9, 3.0, 1.5, 1.2, 1.2};
// The check's own launch times one this long well enough.
constexpr double kLongLaunchNs = 5e6;
// A stress test takes several times as long as a check.
constexpr double kLongCheckSeconds = 0.05;

// The parameters whose value in `a` fails to divide a size that their smaller value in `b` divides.
std::vector<std::string> misfits(const LaunchConfig& a, const LaunchConfig& b,
                                 const SizeValues& sizes) {
  std::vector<std::string> names;
  for (const auto& [name, value] : build_of(a).params) {
    const int64_t larger = value;
    const int64_t smaller = b.params.contains(name) ? b.params.at(name) : 0;
    const auto tells_apart = [&](int64_t size) {
      return size % smaller == 0 && size % larger != 0;
    };
    if (smaller > 0 && smaller < larger && std::ranges::any_of(sizes, tells_apart))
      names.push_back(name);
  }
  return names;
}

class SizeTrial {
 public:
  SizeTrial(Workload& workload, const LaunchFormula& baseline, Clock& clock, SizeSample& sample)
      : workload_(workload),
        clock_(clock),
        sample_(sample),
        baseline_(workload.default_candidate()),
        baseline_items_(baseline.grid_at(sample.sizes).asked_items) {}

  void run(const Formulas& formulas) {
    for (const LaunchFormula* formula : formulas) {
      if (std::optional<LaunchConfig> config = formula->candidate_at(sample_.sizes))
        entrants_.push_back(
            {formula->choice(), *std::move(config), formula->grid_at(sample_.sizes).asked_items});
    }
    build_all();
    for (Entrant& one : entrants_) check(one);
    if (const BaselineReview review = workload_.review(); review.is_judge) doubt_baseline(review);
    const size_t choices = entrants_.size();
    if (sample_.role == SizeSample::Role::kHeldOut &&
        std::ranges::count(entrants_, baseline_, &Entrant::config) == 0)
      entrants_.push_back({{}, baseline_});
    if (!time_all()) {
      clock_ = Clock::kHost;
      for (Entrant& one : entrants_) one = {one.choice, one.config, one.items, one.trial};
      time_all();
    }
    for (const Entrant& one : entrants_) {
      if (one.config == baseline_ && one.trial.ok()) sample_.default_time = one.ns;
    }
    for (const Entrant& one : std::span(entrants_).first(choices)) {
      if (one.trial.ok()) {
        sample_.times[one.choice] = one.ns;
      } else {
        sample_.faults[one.choice] = one.trial;
      }
    }
  }

 private:
  struct Entrant {
    LaunchConfig choice;
    LaunchConfig config;
    double items = 0;
    Trial trial{};
    std::vector<double> samples{};
    double ns = INFINITY;  // their median
  };

  // Side by side, where they are not built yet.
  void build_all() {
    std::map<LaunchConfig, Trial> builds;
    for (const Entrant& one : entrants_) {
      if (builds.try_emplace(build_of(one.config)).second) workload_.queue_build(one.config);
    }
    while (const std::optional<FinishedBuild> build = workload_.next_build({}))
      builds[build_of(build->config)] = build->trial;
    for (Entrant& one : entrants_) one.trial = builds[build_of(one.config)];
  }

  void check(Entrant& one) {
    const Stopwatch watch;
    if (one.trial.ok()) one.trial = workload_.check(one.config);
    if (one.trial.ns >= kLongLaunchNs) one.ns = one.trial.ns;
    // It alone finds a read past a buffer.
    if (one.trial.ok() && sample_.role == SizeSample::Role::kAwkward &&
        watch.seconds() < kLongCheckSeconds)
      one.trial = workload_.stress_test(one.config, 0);
  }

  // A variant, a name or a flag says nothing of what it divides. But the one whose work items do
  // more each, or that has a flag set, is the likelier to need a constraint.
  bool may_be_the_plainer(const Entrant& one, const BaselineReview& review) const {
    if (one.config.variant == baseline_.variant && one.config.values == baseline_.values)
      return false;
    if (one.items != baseline_items_) return one.items > baseline_items_;
    const auto is_set_only_there = [&](const auto& value) {
      const std::optional<ParamValue> own = param_of(baseline_, value.first);
      return own == value.second || (own == ParamValue(false) && value.second == ParamValue(true));
    };
    return !review.doubt.empty() && (one.config.variant != baseline_.variant ||
                                     !std::ranges::all_of(one.config.values, is_set_only_there));
  }

  // A forgotten constraint mostly says that a parameter divides a size. Where two settings differ,
  // it is therefore the one that does not divide which is wrong, however many agree with it.
  void doubt_baseline(const BaselineReview& review) {
    const SpacePtr space = workload_.space();
    for (const Entrant& one : entrants_) {
      if (one.trial.fault != Fault::kWrong) continue;
      for (const std::string& name : misfits(baseline_, one.config, sample_.sizes)) {
        LaunchConfig fitting = baseline_;
        fitting.params[name] = one.config.params.at(name);
        const std::optional<LaunchConfig> config = space->candidate_like(fitting);
        if (config && workload_.check(*config).fault != Fault::kWrong) continue;
        fail(StatusCode::kWrongOutput,
             "the baseline ({}) gives another output than {}={}, which divides the size, so it may "
             "be the wrong one. Add a constraint, or give a 'reference'",
             to_string(baseline_), name, fitting.params[name]);
      }
      if (may_be_the_plainer(one, review)) {
        fail(StatusCode::kWrongOutput,
             "the baseline ({}) gives another output than {}, and may be the wrong one. Add a "
             "constraint, or give a 'reference'",
             to_string(baseline_), to_string(one.config));
      }
      if (review.is_outvoted && misfits(one.config, baseline_, sample_.sizes).empty())
        throw Error(StatusCode::kWrongOutput, review.doubt);
    }
  }

  // False if the device's clock is wrong.
  bool time_all() {
    std::vector<Entrant*> order;
    order.reserve(entrants_.size());
    for (Entrant& one : entrants_) order.push_back(&one);
    for (const double margin : kRoundMargins) {
      std::ranges::shuffle(order, random_);
      double best = INFINITY;
      for (const Entrant& one : entrants_) best = one.trial.ok() ? std::min(best, one.ns) : best;
      for (Entrant* one : order) {
        const bool is_known =
            std::isfinite(one->ns) && (one->ns >= kLongLaunchNs || one->ns > margin * best);
        if (one->trial.ok() && !is_known && !time(*one)) return false;
      }
    }
    return true;
  }

  bool time(Entrant& one) {
    try {
      // One batch for all, so that each bears the same share of its overhead.
      if (!sampler_) {
        sampler_.emplace(workload_, clock_);
        sampler_->warm_up(one.config);
      }
      one.samples.push_back(sampler_->sample(one.config));
      one.ns = std::exp(median(one.samples));
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock && clock_ == Clock::kDevice) {
        sampler_.reset();
        return false;
      }
      one.trial = failure.trial;
    }
    return true;
  }

  Workload& workload_;
  Clock& clock_;
  SizeSample& sample_;
  LaunchConfig baseline_;
  double baseline_items_;
  std::vector<Entrant> entrants_;
  std::optional<Sampler> sampler_;
  std::mt19937_64 random_{static_cast<uint64_t>(sample_.sizes.front())};
};

}  // namespace

void try_at_size(Workload& workload, const LaunchFormula& baseline, const Formulas& formulas,
                 Clock& clock, SizeSample& sample) {
  SizeTrial(workload, baseline, clock, sample).run(formulas);
}

}  // namespace lwstune::internal::inline tuner
