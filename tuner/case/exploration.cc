#include "tuner/case/exploration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"

namespace lwstune::internal {
namespace {

// Ratios to the best time. Twice is beyond what noise and a throttled clock together can explain,
// so such a candidate is not sampled. Within the second, a candidate steers the search.
constexpr double kCutoffRatio = 2;
constexpr double kPromisingRatio = 1.25;
// A candidate that lowers the best time by this much is checked before it raises the bar.
constexpr double kCheckedGainRatio = 0.9;
// Candidates between two readings of the drift.
constexpr size_t kBlockSize = 6;
// A build that costs this many evaluations counts as slow.
constexpr double kSlowBuildEvaluations = 3;
// The best programs whose other local sizes are tried at the end, and the share of the search's
// time that this may take.
constexpr size_t kRefinedPrograms = 4;
constexpr double kRefinementShare = 1.0 / 3;
// A sample is a spike if its logarithm is this far, and this many deviations, above the fastest.
constexpr double kSpikeLogRatio = 0.2;
constexpr double kSpikeDeviations = 5;

}  // namespace

Exploration::Exploration(CandidatePool& pool, TrialHistory& history, Sampler& sampler,
                         DriftTracker& drift, const CaseOptions& options, std::vector<size_t> first,
                         double copy_ratio)
    : pool_(pool),
      history_(history),
      sampler_(sampler),
      drift_(drift),
      options_(options),
      stop_rule_(options.mode, pool.size()),
      copy_ratio_(copy_ratio),
      search_(pool.all(), static_cast<size_t>(stop_rule_.budget()),
              options.start.seed + history.progress().ratios.size()),
      queue_(std::move(first)) {
  for (size_t i = 0; i < pool.size(); ++i) {
    const std::optional<double> ratio = history.ratio(pool[i]);
    if (ratio || history.is_ruled_out(pool[i])) search_.tell(i, ratio);
    if (ratio && history.is_verified(pool[i])) best_ratio_ = std::min(best_ratio_, *ratio);
    if (options.mode == Mode::kExhaustive) queue_.push_back(i);
  }
}

bool Exploration::run(const Deadline& deadline) {
  const Stopwatch watch;
  bool finished = true;
  while (!is_spent()) {
    if (deadline.passed()) {
      finished = std::ranges::none_of(search_.expected_improvements(),
                                      [](double gain) { return gain >= 0; });
      break;
    }
    const std::optional<size_t> next = choose();
    if (!next) break;
    step(*next);
  }
  settle_block();
  if (finished && !stop_rule_.is_at_bound(state()))
    refine_local_sizes(Deadline(std::min(watch.seconds() * kRefinementShare, deadline.left())));
  return finished;
}

void Exploration::step(size_t i) {
  evaluate(i);
  if (block_.size() >= kBlockSize) settle_block();
  if (options_.on_step)
    options_.on_step(std::min(1.0, history_.progress().spent / stop_rule_.budget()));
}

// Where builds took most of the time, the other local sizes of the best programs are nearly free.
void Exploration::refine_local_sizes(const Deadline& deadline) {
  if (build_cost() < kSlowBuildEvaluations) return;
  std::set<size_t> refined;
  for (const auto& [ratio, best] : history_.ranking(pool_.all())) {
    if (refined.size() == kRefinedPrograms) break;
    if (!refined.insert(pool_.program_of(best)).second) continue;
    for (size_t i = 0; i < pool_.size() && !deadline.passed(); ++i) {
      if (pool_.program_of(i) == pool_.program_of(best) && search_.is_open(i)) step(i);
    }
  }
  settle_block();
}

SearchState Exploration::state() const {
  return {.spent = history_.progress().spent,
          .best_ratio = best_ratio_,
          .bound_ratio = copy_ratio_,
          .control_ns = std::exp(drift_.level()),
          .noise = drift_.noise(),
          .builds = pool_.builds(),
          .has_initial_design = !queue_.empty()};
}

bool Exploration::is_spent() const {
  const SearchState now = state();
  return stop_rule_.should_stop(now) ||
         (stop_rule_.is_past_budget(now) && untried_neighbours().empty());
}

// When compiling is slow the model sees few programs, and it expects nothing of a value that it has
// not seen. So it can stop one step short of the optimum.
std::vector<size_t> Exploration::untried_neighbours() const {
  const std::optional<size_t> best = search_.best();
  if (!best || build_cost() < kSlowBuildEvaluations) return {};
  std::vector<size_t> steps = pool_.steps_from(*best);
  const bool building = may_build();
  std::erase_if(steps, [&](size_t i) {
    const bool can_run =
        pool_.is_built(i) ? pool_.obstacle(i).ok() : building && !pool_.looks_too_large(i);
    return !search_.is_open(i) || !can_run;
  });
  return steps;
}

std::optional<size_t> Exploration::choose() {
  while (queued_at_ < queue_.size() && !search_.is_open(queue_[queued_at_])) ++queued_at_;
  if (queued_at_ == queue_.size()) return choose_by_model();
  const size_t next = queue_[queued_at_];
  if (!pool_.is_built(next))
    build({queue_.begin() + static_cast<ptrdiff_t>(queued_at_), queue_.end()});
  return next;
}

std::optional<size_t> Exploration::choose_by_model() {
  std::vector<double> worth = search_.expected_improvements();
  const double cost = 1 + build_cost();
  const bool building = may_build();
  std::vector<size_t> ranked;
  for (size_t i = 0; i < worth.size(); ++i) {
    if (pool_.is_built(i) && pool_.obstacle(i).fault == Fault::kIllegal) {
      history_.rule_out(pool_[i], {Fault::kIllegal});
      search_.exclude(i);
    } else if (worth[i] >= 0 && (pool_.is_built(i) || building)) {
      // A build also opens the program's other local sizes, so it is charged only in part.
      if (!pool_.is_built(i)) worth[i] /= std::sqrt(cost);
      if (pool_.looks_too_large(i)) worth[i] = 0;
      ranked.push_back(i);
    }
  }
  if (ranked.empty()) return std::nullopt;
  std::ranges::stable_sort(ranked, std::greater(), [&](size_t i) { return worth[i]; });
  const auto put_steps_first = [this](std::span<size_t> among) {
    const std::vector<size_t> steps = untried_neighbours();
    std::ranges::stable_partition(among,
                                  [&](size_t i) { return std::ranges::count(steps, i) > 0; });
  };
  if (stop_rule_.is_past_budget(state())) put_steps_first(ranked);
  if (!pool_.is_built(ranked.front())) {
    std::erase_if(ranked, [&](size_t i) { return pool_.is_built(i); });
    // Those that are built beside the chosen one add no time.
    put_steps_first(std::span(ranked).subspan(1));
    build(ranked);
  }
  return ranked.front();
}

double Exploration::build_cost() const {
  if (evaluations_ == 0) return 0;
  const double evaluation = evaluation_seconds_ / static_cast<double>(evaluations_);
  // The cap keeps a slow compiler from ending the search before it has begun. Where there are few
  // programs it is higher, or the budget would pay for most of them.
  const double for_a_third = 3 * stop_rule_.budget() / static_cast<double>(pool_.programs());
  return std::min(pool_.seconds_per_build() / evaluation,
                  std::clamp(for_a_third, kSlowBuildEvaluations, 2 * kSlowBuildEvaluations));
}

void Exploration::build(const std::vector<size_t>& wanted) {
  // A long pause is when a device changes its clock.
  settle_block();
  const auto built = static_cast<double>(pool_.build(wanted));
  if (options_.mode != Mode::kExhaustive) history_.progress().spent += built * build_cost();
}

void Exploration::evaluate(size_t i) {
  const Stopwatch watch;
  Trial trial = pool_.obstacle(i);
  std::optional<double> time;
  try {
    if (trial.ok()) time = screen(i);
  } catch (const CandidateFailed& failure) {
    if (failure.trial.fault == Fault::kBadClock) throw;
    trial = failure.trial;
  }
  if (!trial.ok()) history_.rule_out(pool_[i], trial);
  if (trial.fault == Fault::kIllegal) {
    search_.exclude(i);
    if (options_.mode == Mode::kExhaustive) history_.progress().spent += 1;
    return;
  }
  if (time) {
    record(i, std::exp(*time - drift_.level()));
    block_.emplace_back(i, *time);
    if (history_.is_verified(pool_[i])) {
      best_ratio_ = std::min(best_ratio_, std::exp(*time - drift_.level()));
    }
  } else {
    search_.tell(i, std::nullopt);
  }
  history_.progress().spent += 1;
  ++evaluations_;
  evaluation_seconds_ += watch.seconds();
}

// The logarithm of the candidate's time, or nothing if its output is wrong.
std::optional<double> Exploration::screen(size_t i) {
  const LaunchConfig& config = pool_[i];
  const double bar = kCutoffRatio * best_ratio_ * std::exp(drift_.level()) * drift_.single_factor();
  // The first launch is the check where every candidate gets one: an exhaustive search vouches for
  // all of its times. It is timed too, since a single spike must not rule a candidate out.
  double single = INFINITY;
  if (options_.mode == Mode::kExhaustive || history_.checks_are_cheap()) {
    const std::optional<double> checked_ns = history_.verify(config);
    if (!checked_ns) return std::nullopt;
    if (*checked_ns > 0) single = *checked_ns;
  } else {
    single = sampler_.single_ns(config);
  }
  if (single > bar) single = std::min(single, sampler_.single_ns(config));
  if (single > bar) return std::log(single / drift_.single_factor());

  const double time = rough_time(i);
  // Only a right candidate may raise the bar for the others.
  const double ratio = std::exp(time - drift_.level());
  if (ratio < kCheckedGainRatio * best_ratio_ && !history_.is_verified(config) &&
      !history_.verify(config)) {
    return std::nullopt;
  }
  return time;
}

double Exploration::rough_time(size_t i) {
  std::vector<double> samples(drift_.samples_needed());
  for (double& sample : samples) sample = sampler_.sample(pool_[i]);
  // Spikes only ever add time, and a few samples may hold more of them than trimming removes.
  const double spike =
      std::ranges::min(samples) + kSpikeLogRatio + kSpikeDeviations * drift_.noise();
  std::erase_if(samples, [spike](double sample) { return sample > spike; });
  return trimmed_mean(samples).value;
}

void Exploration::record(size_t i, double ratio) {
  history_.progress().ratios[to_string(pool_[i])] = ratio;
  search_.tell(i, ratio);
}

void Exploration::settle_block() {
  if (block_.empty()) return;
  record_block();
  // A jump makes the block look faster than it is. Those that now look good would draw the search
  // after them.
  if (drift_.jumped()) {
    std::erase_if(block_, [&](const auto& timed) {
      return history_.ratio(pool_[timed.first]) > kPromisingRatio * best_ratio_;
    });
    for (auto& [i, time] : block_) time = rough_time(i);
    if (!block_.empty()) record_block();
  }
  block_.clear();
}

void Exploration::record_block() {
  const double level = drift_.update();
  for (const auto& [i, time] : block_) record(i, std::exp(time - level));
}

}  // namespace lwstune::internal
