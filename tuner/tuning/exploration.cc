#include "tuner/tuning/exploration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/measure/statistics.h"

namespace lwstune::internal {
namespace {

// Twice the best time: beyond what noise and a throttled clock together can explain.
constexpr double kHopeless = 2;
// Within this of the best time, a candidate steers the search.
constexpr double kPromising = 1.25;
constexpr size_t kBlockSize = 6;
// In evaluations.
constexpr double kDearBuild = 3;
// How far beyond its budget a search may go to finish a climb.
constexpr double kOverdraft = 1.5;

}  // namespace

double evaluation_budget(Mode mode, size_t candidates) {
  const auto count = static_cast<double>(candidates);
  if (mode == Mode::kRapid) return std::clamp(count / 20, 16.0, 48.0);
  if (mode == Mode::kNormal) return std::clamp(count / 4, 80.0, 300.0);
  return count;
}

Exploration::Exploration(CandidatePool& pool, Ledger& ledger, Sampler& sampler, Pace& pace,
                         const CaseOptions& options, std::vector<size_t> first, double copy_ratio)
    : pool_(pool),
      ledger_(ledger),
      sampler_(sampler),
      pace_(pace),
      options_(options),
      budget_(evaluation_budget(options.mode, pool.size())),
      copy_ratio_(copy_ratio),
      search_(pool.all(), static_cast<size_t>(budget_),
              options.seed + ledger.progress().ratios.size()),
      queue_(std::move(first)) {
  for (size_t i = 0; i < pool.size(); ++i) {
    const std::optional<double> ratio = ledger.ratio(pool[i]);
    if (ratio || ledger.is_ruled_out(pool[i])) search_.tell(i, ratio);
    if (ratio && ledger.is_verified(pool[i])) best_ratio_ = std::min(best_ratio_, *ratio);
    if (options.mode == Mode::kExhaustive) queue_.push_back(i);
  }
}

bool Exploration::run(const Deadline& deadline) {
  const Stopwatch watch;
  bool finished = true;
  while (!is_spent()) {
    if (deadline.passed()) {
      finished = std::ranges::none_of(search_.promise(), [](double gain) { return gain >= 0; });
      break;
    }
    const std::optional<size_t> next = choose();
    if (!next) break;
    step(*next);
  }
  settle_block();
  if (finished && !is_at_limit()) polish(Deadline(std::min(watch.seconds() / 3, deadline.left())));
  return finished;
}

void Exploration::step(size_t i) {
  evaluate(i);
  if (block_.size() >= kBlockSize) settle_block();
  if (options_.on_step) options_.on_step(std::min(1.0, ledger_.progress().spent / budget_));
}

// Where builds took most of the time, the other local sizes of the best programs are nearly free.
void Exploration::polish(const Deadline& deadline) {
  constexpr size_t kPrograms = 4;
  if (build_cost() < kDearBuild) return;
  std::set<size_t> polished;
  for (const auto& [ratio, best] : ledger_.ranking(pool_.all())) {
    if (polished.size() == kPrograms) break;
    if (!polished.insert(pool_.program_of(best)).second) continue;
    for (size_t i = 0; i < pool_.size() && !deadline.passed(); ++i) {
      if (pool_.program_of(i) == pool_.program_of(best) && search_.is_open(i)) step(i);
    }
  }
  settle_block();
}

// Little is left to gain once a candidate is as fast as a copy. One that is much faster shows that
// the copy is no limit here.
bool Exploration::is_at_limit() const {
  return std::abs(best_ratio_ - copy_ratio_) < (0.01 + std::min(pace_.noise(), 0.04)) * copy_ratio_;
}

// The shortest OpenCL launches jitter by about a tenth, so a smaller gain would not last.
bool Exploration::is_within_jitter_of_copy() const {
  const double gap = std::abs(best_ratio_ - copy_ratio_);
  return pool_.builds() > 0 && gap < 0.09 * copy_ratio_ && gap * std::exp(pace_.level()) < 1000;
}

bool Exploration::is_tied() const {
  return options_.mode != Mode::kExhaustive &&
         (is_within_jitter_of_copy() || (is_at_limit() && pace_.noise() < 0.05));
}

// Each further round of builds must have more to win.
bool Exploration::may_build() const {
  // With one build at a time, a search that is at the limit has hardly looked round yet.
  if (pool_.builds() < 4 && !queue_.empty()) return true;
  const double least_gain = pool_.builds() < 16 ? 0.05 : 0.12;
  const bool near = best_ratio_ > copy_ratio_ && best_ratio_ < (1 + least_gain) * copy_ratio_;
  return !near && !is_at_limit() && !is_within_jitter_of_copy();
}

bool Exploration::is_spent() const {
  if (options_.mode == Mode::kExhaustive) return false;
  const double spent = ledger_.progress().spent;
  if (is_at_limit()) return spent >= 0.6 * budget_;
  return spent >= budget_ && (spent >= kOverdraft * budget_ || open_steps().empty());
}

// With dear builds the model sees few programs, and it expects nothing of a value that it has not
// seen. So it can stop one step short of the top.
std::vector<size_t> Exploration::open_steps() const {
  const std::optional<size_t> best = search_.best();
  if (!best || build_cost() < kDearBuild) return {};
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
  if (queued_at_ == queue_.size()) return choose_by_promise();
  const size_t next = queue_[queued_at_];
  if (!pool_.is_built(next))
    build({queue_.begin() + static_cast<ptrdiff_t>(queued_at_), queue_.end()});
  return next;
}

std::optional<size_t> Exploration::choose_by_promise() {
  std::vector<double> worth = search_.promise();
  const double cost = 1 + build_cost();
  const bool building = may_build();
  std::vector<size_t> ranked;
  for (size_t i = 0; i < worth.size(); ++i) {
    if (pool_.is_built(i) && pool_.obstacle(i).fault == Fault::kIllegal) {
      ledger_.rule_out(pool_[i], {Fault::kIllegal});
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
    const std::vector<size_t> steps = open_steps();
    std::ranges::stable_partition(among,
                                  [&](size_t i) { return std::ranges::count(steps, i) > 0; });
  };
  if (ledger_.progress().spent >= budget_) put_steps_first(ranked);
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
  const double for_a_third = 3 * budget_ / static_cast<double>(pool_.programs());
  return std::min(pool_.seconds_per_build() / evaluation,
                  std::clamp(for_a_third, kDearBuild, 2 * kDearBuild));
}

void Exploration::build(const std::vector<size_t>& wanted) {
  // A long pause is when a device changes its clock.
  settle_block();
  const auto built = static_cast<double>(pool_.build(wanted));
  if (options_.mode != Mode::kExhaustive) ledger_.progress().spent += built * build_cost();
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
  if (!trial.ok()) ledger_.rule_out(pool_[i], trial);
  if (trial.fault == Fault::kIllegal) {
    search_.exclude(i);
    if (options_.mode == Mode::kExhaustive) ledger_.progress().spent += 1;
    return;
  }
  if (time) {
    record(i, std::exp(*time - pace_.level()));
    block_.emplace_back(i, *time);
    if (ledger_.is_verified(pool_[i])) {
      best_ratio_ = std::min(best_ratio_, std::exp(*time - pace_.level()));
    }
  } else {
    search_.tell(i, std::nullopt);
  }
  ledger_.progress().spent += 1;
  ++evaluations_;
  evaluation_seconds_ += watch.seconds();
}

// The logarithm of the candidate's time, or nothing if its output is wrong.
std::optional<double> Exploration::screen(size_t i) {
  const LaunchConfig& config = pool_[i];
  const double bar = kHopeless * best_ratio_ * std::exp(pace_.level()) * pace_.single_factor();
  // The first launch is the check where every candidate gets one: an exhaustive search vouches for
  // all of its times. It is timed too, since a single spike must not rule a candidate out.
  double single = INFINITY;
  if (options_.mode == Mode::kExhaustive || ledger_.checks_are_cheap()) {
    const std::optional<double> checked_ns = ledger_.verify(config);
    if (!checked_ns) return std::nullopt;
    if (*checked_ns > 0) single = *checked_ns;
  } else {
    single = sampler_.single_ns(config);
  }
  if (single > bar) single = std::min(single, sampler_.single_ns(config));
  if (single > bar) return std::log(single / pace_.single_factor());

  const double time = rough_time(i);
  // Only a right candidate may raise the bar for the others.
  const double ratio = std::exp(time - pace_.level());
  if (ratio < 0.9 * best_ratio_ && !ledger_.is_verified(config) && !ledger_.verify(config)) {
    return std::nullopt;
  }
  return time;
}

double Exploration::rough_time(size_t i) {
  std::vector<double> samples(pace_.samples_needed());
  for (double& sample : samples) sample = sampler_.sample(pool_[i]);
  // Spikes only ever add time, and a few samples may hold more of them than trimming removes.
  const double spike = std::ranges::min(samples) + 0.2 + 5 * pace_.noise();
  std::erase_if(samples, [spike](double sample) { return sample > spike; });
  return trimmed_mean(samples).value;
}

void Exploration::record(size_t i, double ratio) {
  ledger_.progress().ratios[to_string(pool_[i])] = ratio;
  search_.tell(i, ratio);
}

void Exploration::settle_block() {
  if (block_.empty()) return;
  record_block();
  // A jump flatters the block. Those that now look good would draw the search after them.
  if (pace_.jumped()) {
    std::erase_if(block_, [&](const auto& timed) {
      return ledger_.ratio(pool_[timed.first]) > kPromising * best_ratio_;
    });
    for (auto& [i, time] : block_) time = rough_time(i);
    if (!block_.empty()) record_block();
  }
  block_.clear();
}

void Exploration::record_block() {
  const double level = pace_.update();
  for (const auto& [i, time] : block_) record(i, std::exp(time - level));
}

}  // namespace lwstune::internal
