#include "bench/timing/case_bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/statistics.h"
#include "tuner/measure/race.h"

namespace lwstune::internal {

CaseBench::CaseBench(const CasePtr& one, const Database& database, const BenchPlan& plan,
                     RemoteWorkload& workload)
    : plan_(plan), workload_(workload) {
  for (const Role role : kRoles) {
    subjects_[static_cast<size_t>(role)].wanted =
        plan.wanted.contains(benchmark_name(one->config_id, role));
  }
  workload.open(one);
  choose(one, database);
  try {
    warm_up();
  } catch (const CandidateFailed&) {
    clock_ = Clock::kHost;
    warm_up();
  }
  if (plan.warm_up > 0) take_turns(plan.warm_up);
}

void CaseBench::choose(const CasePtr& one, const Database& database) {
  Subject& tuned = subjects_[static_cast<size_t>(Role::kTuned)];
  Subject& fallback = subjects_[static_cast<size_t>(Role::kDefault)];
  fallback.config = workload_.default_candidate();
  fallback.source = "default";
  fallback.trial = workload_.check(fallback.config);
  // As at run time, a stored launch is passed over only if it cannot be configured.
  const DeviceId& device = workload_.device();
  const Answer answer = database.find_usable(
      device, one->config_id, one->source_hash(device.backend),
      [&](const LaunchConfig& config) {
        tuned.trial = config == fallback.config ? fallback.trial : workload_.check(config);
        return tuned.trial.fault != Fault::kIllegal && tuned.trial.fault != Fault::kBuild;
      },
      [&](const LaunchConfig& config) { return one->is_worth_borrowing(config); });
  if (!answer) tuned.trial = fallback.trial;
  tuned.config = answer ? *answer.config : fallback.config;
  tuned.source = to_string(answer);
}

// Throws only for a bad clock.
void CaseBench::warm_up() {
  Sampler sampler(workload_, clock_);
  for (const Role role : kRoles) {
    Subject& subject = subjects_[static_cast<size_t>(role)];
    if (role == Role::kCopy) {
      // In each process anew: one unlucky choice for all would look like a slower machine.
      const std::optional<LaunchConfig> copy =
          fastest_copy(sampler, workload_.copies(), {}, random_);
      subject.config = copy.value_or(LaunchConfig{});
      subject.source = "fastest copy";
      if (!copy) subject.trial = {Fault::kRefused, "no way to copy works"};
    }
    try {
      if (subject.trial.ok()) sampler.warm_up(subject.config);
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock) throw;
      subject.trial = failure.trial;
    }
  }
  // One batch size for all three, so that each bears the same share of a batch's overhead. It
  // follows the copy, so that a slower kernel does not change it.
  launches_ = plan_.cold ? 1 : sampler.launches();
}

void CaseBench::take_turns(double seconds) {
  // Emptying the caches takes far longer than a short launch.
  constexpr size_t kLeastColdLaunches = 5;
  constexpr double kMostWallTimeFactor = 10;
  const Deadline cold_deadline(kMostWallTimeFactor * seconds);
  const auto has_enough = [&](const Subject* subject) {
    if (!subject->wanted || !subject->trial.ok()) return true;
    const std::vector<double>& batches = subject->batches;
    if (plan_.cold && batches.size() >= kLeastColdLaunches && cold_deadline.passed()) return true;
    return !batches.empty() &&
           std::reduce(batches.begin(), batches.end()) * launches_ >= seconds * 1e9;
  };
  std::vector<Subject*> running;
  for (Subject& subject : subjects_) {
    subject.batches.clear();
    running.push_back(&subject);
  }
  while (std::erase_if(running, has_enough), !running.empty()) {
    std::ranges::shuffle(running, random_);
    for (Subject* subject : running) {
      subject->trial = plan_.cold ? workload_.time_cold(subject->config, clock_)
                                  : workload_.time(subject->config, launches_, clock_);
      subject->batches.push_back(subject->trial.ns);
    }
  }
}

void CaseBench::measure(CaseTiming& timing) {
  take_turns(plan_.min_time);
  timing.host_clock = clock_ == Clock::kHost;
  for (const Role role : kRoles) {
    const Subject& subject = subjects_[static_cast<size_t>(role)];
    RoleTiming& result = timing.roles[static_cast<size_t>(role)];
    if (!subject.wanted) continue;
    result = {.launch = to_string(subject.config), .source = subject.source};
    if (subject.trial.ok()) {
      result.ns = trimmed_mean(subject.batches).value;
      result.launches = std::ssize(subject.batches) * launches_;
    } else {
      timing.bad_output = timing.bad_output || subject.trial.gave_bad_output();
      result.failure =
          fmt::format("{} ({}): {}", role_name(role), result.launch, subject.trial.reason());
    }
  }
}

}  // namespace lwstune::internal
