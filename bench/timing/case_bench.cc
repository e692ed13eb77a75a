#include "bench/timing/case_bench.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/statistics.h"
#include "base/text.h"
#include "runtime/database/lookup_access.h"
#include "tuner/measure/race.h"

namespace lwstune::internal::inline bench {

CaseBench::CaseBench(const CasePtr& one, const Database& database, const BenchPlan& plan,
                     RemoteWorkload& workload, const Warn& warn)
    : case_(one), plan_(plan), workload_(workload) {
  for (const Role role : kRoles) {
    subjects_[static_cast<size_t>(role)].wanted =
        plan.wanted.contains(benchmark_name(one->config_id, role));
  }
  workload.open(one);
  if (one->files() != nullptr) output_hash_ = workload.review().output_hash;
  choose(one, database, warn);
  with_good_clock([&] {
    if (plan.warm_up > 0) take_turns(plan.warm_up);
  });
}

void CaseBench::with_good_clock(const std::function<void()>& step) {
  try {
    if (!std::exchange(is_warm_, true)) warm_up();
    step();
  } catch (const CandidateFailed&) {
    clock_ = Clock::kHost;
    warm_up();
    step();
  }
}

void CaseBench::choose(const CasePtr& one, const Database& database, const Warn& warn) {
  Subject& tuned = subjects_[static_cast<size_t>(Role::kTuned)];
  Subject& fallback = subjects_[static_cast<size_t>(Role::kDefault)];
  fallback.config = workload_.default_candidate();
  fallback.source = "default";
  fallback.trial = workload_.check(fallback.config);
  const DeviceId& device = workload_.device();
  const std::string hash = one->source_hash(device.backend);
  const AnswerDetails best = LookupAccess::best_for(database, device, one->config_id, hash);
  // As at run time, a stored launch is passed over only if it cannot be configured.
  const auto is_usable = [&](const LaunchConfig& stored) {
    const std::optional<LaunchConfig> config =
        one->rules() != nullptr ? one->rules()->as_candidate(stored, workload_.limits()) : stored;
    tuned.trial = {Fault::kIllegal, "the suite no longer allows it"};
    if (config) {
      tuned.config = *config;
      tuned.trial = config == fallback.config ? fallback.trial : workload_.check(*config);
    }
    // A user's program builds what it is given, so that winner's failure is the case's.
    const bool is_shipped = one->rules() != nullptr && best.answer &&
                            best.answer.match != Match::kNearest && stored == *best.answer.config;
    const bool counts =
        tuned.trial.fault != Fault::kIllegal && (tuned.trial.fault != Fault::kBuild || is_shipped);
    if (!counts && one->rules() != nullptr) {
      warn(fmt::format("{}: its stored winner, {}, is not timed: {}", one->config_id,
                       to_string(stored), split(tuned.trial.reason(), "\n").front()));
    }
    return counts;
  };
  Answer answer;
  if (!best.selected) {
    answer = database.find_usable(
        device, one->config_id, hash, is_usable,
        [&](const LaunchConfig& config) { return one->is_worth_borrowing(config); });
    answer = LookupAccess::for_case(database, answer, one->case_hash);
  } else if (is_usable(*best.answer.config)) {
    answer = best.answer;
    answer.case_changed = *best.family != one->rules()->family();
  }
  if (!answer) {
    tuned.trial = fallback.trial;
    tuned.config = fallback.config;
  }
  tuned.source = to_string(answer);
}

// In each process anew: one unlucky choice for all would look like a slower machine.
void CaseBench::choose_copy(Sampler& sampler) {
  Subject& subject = subjects_[static_cast<size_t>(Role::kCopy)];
  const std::vector<LaunchConfig> copies = workload_.copies();
  if (copies.empty()) {
    subject = {.source = std::string(kNoRoomForCopy)};
    return;
  }
  subject.source = "fastest copy";
  const std::optional<LaunchConfig> copy = fastest_copy(sampler, copies, {}, random_);
  subject.config = copy.value_or(LaunchConfig{});
  subject.trial = copy ? Trial{} : Trial{Fault::kRefused, "no way to copy works"};
}

// This and take_turns() throw CandidateFailed only for a bad clock.
void CaseBench::warm_up() {
  Sampler sampler(workload_, clock_);
  for (const Role role : kRoles) {
    Subject& subject = subjects_[static_cast<size_t>(role)];
    try {
      if (role == Role::kCopy) choose_copy(sampler);
      if (subject.trial.ok() && subject.source != kNoRoomForCopy) sampler.warm_up(subject.config);
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock) throw;
      subject.trial = failure.trial;
    }
  }
  // One batch size for all three, so that each bears the same share of a batch's overhead. It
  // follows the copy, so that a slower kernel does not change it.
  launches_ = is_cold() ? 1 : sampler.launches();
}

void CaseBench::take_turns(double seconds) {
  constexpr size_t kLeastBatches = 5;
  // Emptying the caches takes far longer than a short launch.
  constexpr double kMostWallTimeFactor = 10;
  // Otherwise only a clock that barely moves comes near this.
  constexpr double kMostWarmWallTimeFactor = 100;
  constexpr double kLeastWarmWallSeconds = 5;
  const Deadline deadline(is_cold() ? kMostWallTimeFactor * seconds
                                    : kLeastWarmWallSeconds + kMostWarmWallTimeFactor * seconds);
  const auto has_enough = [&](const Subject* subject) {
    if (!subject->wanted || !subject->trial.ok()) return true;
    const std::vector<double>& batches = subject->batches;
    if (batches.size() >= kLeastBatches && deadline.passed()) return true;
    return !batches.empty() && subject->total_ns >= seconds * 1e9;
  };
  std::vector<Subject*> running;
  for (Subject& subject : subjects_) {
    subject.batches.clear();
    subject.launches = 0;
    subject.total_ns = 0;
    running.push_back(&subject);
  }
  while (std::erase_if(running, has_enough), !running.empty()) {
    std::ranges::shuffle(running, random_);
    for (Subject* subject : running) {
      Trial trial = plan_.cold ? workload_.time_cold(subject->config, clock_)
                               : workload_.time(subject->config, launches_, clock_);
      if (trial.fault == Fault::kBadClock) throw CandidateFailed(subject->config, trial);
      const int64_t launches = trial.launches > 0 ? trial.launches : launches_;
      subject->launches += launches;
      subject->total_ns += trial.ns * static_cast<double>(launches);
      subject->trial = std::move(trial);
      subject->batches.push_back(subject->trial.ns);
    }
  }
}

std::vector<LaunchConfig> CaseBench::right_launches() const {
  std::vector<LaunchConfig> launches;
  for (const Role role : {Role::kTuned, Role::kDefault}) {
    const Subject& subject = subjects_[static_cast<size_t>(role)];
    if (subject.trial.ok() && std::ranges::count(launches, subject.config) == 0)
      launches.push_back(subject.config);
  }
  return launches;
}

void CaseBench::measure(CaseTiming& timing) {
  with_good_clock([this] { take_turns(plan_.min_time); });
  timing.output_hash = output_hash_;
  timing.host_clock = clock_ == Clock::kHost;
  for (const Role role : kRoles) {
    const Subject& subject = subjects_[static_cast<size_t>(role)];
    RoleTiming& result = timing.roles[static_cast<size_t>(role)];
    if (subject.source == kNoRoomForCopy) result.source = subject.source;
    if (!subject.wanted) continue;
    result = {.launch = to_string(subject.config), .source = subject.source};
    if (subject.trial.ok()) {
      result.ns = trimmed_mean(subject.batches).value;
      result.launches = subject.launches;
    } else {
      timing.bad_output = timing.bad_output || is_bad_output(subject.trial.fault);
      result.failure =
          fmt::format("{} ({}): {}", role_name(role), result.launch, subject.trial.reason());
    }
  }
}

}  // namespace lwstune::internal::inline bench
