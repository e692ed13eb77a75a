#include "bench/timing/case_bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tuner/measure/race.h"
#include "tuner/measure/statistics.h"

namespace lwstune::internal {

CaseBench::CaseBench(const Case& one, const Database& database, const BenchPlan& plan,
                     RemoteWorkload& workload)
    : plan_(plan), workload_(workload) {
  for (const Role role : kRoles) {
    contenders_[static_cast<size_t>(role)].wanted =
        plan.wanted.contains(benchmark_name(one.config_id, role));
  }
  workload.open(one.spec);
  choose(one, database);
  try {
    warm_up();
  } catch (const CandidateFailed&) {
    clock_ = Clock::kHost;
    warm_up();
  }
  if (plan.warm_up > 0) take_turns(plan.warm_up);
}

void CaseBench::choose(const Case& one, const Database& database) {
  Contender& tuned = contenders_[static_cast<size_t>(Role::kTuned)];
  Contender& fallback = contenders_[static_cast<size_t>(Role::kDefault)];
  fallback.config = workload_.default_candidate();
  fallback.source = "default";
  fallback.trial = workload_.check(fallback.config);
  // As at run time, a stored launch is passed over only if it cannot be configured.
  const DeviceId& device = workload_.device();
  const Answer answer = database.find_usable(
      device, one.config_id, one.source_hash_on(device),
      [&](const LaunchConfig& config) {
        tuned.trial = config == fallback.config ? fallback.trial : workload_.check(config);
        return tuned.trial.fault != Fault::kIllegal && tuned.trial.fault != Fault::kBuild;
      },
      [&](const LaunchConfig& config) { return one.is_worth_borrowing(config); });
  if (!answer) tuned.trial = fallback.trial;
  tuned.config = answer ? *answer.config : fallback.config;
  tuned.source = to_string(answer);
}

// Throws only for a bad clock.
void CaseBench::warm_up() {
  Sampler sampler(workload_, clock_);
  for (const Role role : kRoles) {
    Contender& contender = contenders_[static_cast<size_t>(role)];
    if (role == Role::kCopy) {
      // In each process anew: one unlucky choice for all would look like a slower machine.
      const std::optional<LaunchConfig> copy =
          fastest_copy(sampler, workload_.space().copies, {}, random_);
      contender.config = copy.value_or(LaunchConfig{});
      contender.source = "fastest copy";
      if (!copy) contender.trial = {Fault::kRefused, "no way to copy works"};
    }
    try {
      if (contender.trial.ok()) sampler.warm_up(contender.config);
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock) throw;
      contender.trial = failure.trial;
    }
  }
  // One batch size for all three, so that each bears the same share of a batch's overhead. It
  // follows the copy, so that a slower kernel does not change it.
  launches_ = plan_.cold ? 1 : sampler.launches();
}

void CaseBench::take_turns(double seconds) {
  // Emptying the caches takes far longer than a short launch.
  constexpr size_t kLeastColdLaunches = 5;
  const Deadline cold_deadline(10 * seconds);
  const auto has_enough = [&](const Contender* contender) {
    if (!contender->wanted || !contender->trial.ok()) return true;
    const std::vector<double>& batches = contender->batches;
    if (plan_.cold && batches.size() >= kLeastColdLaunches && cold_deadline.passed()) return true;
    return !batches.empty() &&
           std::reduce(batches.begin(), batches.end()) * launches_ >= seconds * 1e9;
  };
  std::vector<Contender*> running;
  for (Contender& contender : contenders_) {
    contender.batches.clear();
    running.push_back(&contender);
  }
  while (std::erase_if(running, has_enough), !running.empty()) {
    std::ranges::shuffle(running, random_);
    for (Contender* contender : running) {
      contender->trial = plan_.cold ? workload_.time_cold(contender->config, clock_)
                                    : workload_.time(contender->config, launches_, clock_);
      contender->batches.push_back(contender->trial.ns);
    }
  }
}

void CaseBench::measure(CaseTiming& timing) {
  take_turns(plan_.min_time);
  timing.host_clock = clock_ == Clock::kHost;
  for (const Role role : kRoles) {
    const Contender& contender = contenders_[static_cast<size_t>(role)];
    RoleTiming& result = timing.roles[static_cast<size_t>(role)];
    if (!contender.wanted) continue;
    result = {.launch = to_string(contender.config), .source = contender.source};
    if (contender.trial.ok()) {
      result.ns = trimmed_mean(contender.batches).value;
      result.launches = std::ssize(contender.batches) * launches_;
    } else {
      timing.bad_output = timing.bad_output || contender.trial.gave_bad_output();
      result.failure =
          fmt::format("{} ({}): {}", role_name(role), result.launch, contender.trial.reason());
    }
  }
}

}  // namespace lwstune::internal
