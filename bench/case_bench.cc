#include "bench/case_bench.h"

#include "tuner/measure/race.h"

namespace lwstune::internal {

CaseBench::CaseBench(const Case& one, const Database& database, RemoteWorkload& workload)
    : workload_(workload) {
  workload.open(one.spec);
  choose(one, database, workload.device());
  try {
    warm_up();
  } catch (const CandidateFailed&) {
    clock_ = Clock::kHost;
    warm_up();
  }
}

void CaseBench::choose(const Case& one, const Database& database, const DeviceId& device) {
  auto& [tuned, fallback, copy] = contenders_;
  copies_ = workload_.space().copies;
  fallback.config = workload_.default_candidate();
  fallback.trial = workload_.check(fallback.config);
  // As at run time, a stored launch is passed over only if it cannot be configured.
  Answer answer = database.find_usable(
      device, one.config_id, one.source_hash_on(device), [this](const LaunchConfig& config) {
        Trial& trial = contenders_[0].trial;
        trial = workload_.check(config);
        return trial.fault != Fault::kIllegal && trial.fault != Fault::kBuild;
      });
  // A user's kernel is never launched with another case's winner.
  if (one.op == nullptr && answer.match == Match::kNearest) answer = {};
  if (!answer) tuned = fallback;
  if (answer) tuned.config = *answer.config;
  tuned.source = to_string(answer);
}

// Throws only for a bad clock.
void CaseBench::warm_up() {
  Sampler sampler(workload_, clock_);
  for (const Role role : kRoles) {
    Contender& contender = contenders_[static_cast<size_t>(role)];
    if (role == Role::kCopy) {
      std::mt19937_64 random;
      const std::optional<LaunchConfig> copy = fastest_copy(sampler, copies_, {}, random);
      contender.config = copy.value_or(LaunchConfig{});
      if (!copy) contender.trial = {Fault::kRefused, "no way to copy works"};
    }
    try {
      if (contender.trial.ok()) sampler.warm_up(contender.config);
    } catch (const CandidateFailed& failure) {
      if (failure.trial.fault == Fault::kBadClock) throw;
      contender.trial = failure.trial;
    }
  }
  // One batch size for all three, so that each bears the same share of a batch's overhead.
  for (Contender& contender : contenders_) contender.launches = sampler.launches();
}

Trial CaseBench::time(Role role) {
  Contender& contender = contenders_[static_cast<size_t>(role)];
  if (contender.trial.ok())
    contender.trial = workload_.time(contender.config, contender.launches, clock_);
  return contender.trial;
}

}  // namespace lwstune::internal
