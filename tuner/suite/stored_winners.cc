#include "tuner/suite/stored_winners.h"

#include <algorithm>

namespace lwstune::internal::inline tuner {
namespace {

// A run that needs no search should return at once.
constexpr double kNewDataStressSeconds = 0.02;

}  // namespace

void StoredWinners::note_rejection(const Case& one, const LaunchConfig& config, Fault fault) {
  suspects_.note(one.family_hash, config, fault);
}

void StoredWinners::note_search(const Case& one, const SearchProgress& search) {
  for (const auto& [config, trial] : search.trials) {
    note_rejection(one, config, trial.fault);
    if (!trial.ok()) rejected_earlier_.emplace(one.config_id, config);
  }
}

void StoredWinners::note_stored(const Case& one, const CaseOutcome& outcome) {
  if (outcome.entry && !rejected_earlier_.contains({one.config_id, outcome.entry->config}))
    note_tested(one, outcome);
}

Suspicion StoredWinners::suspicion_of(const Case& one, const LaunchConfig& config) const {
  return suspects_.of(one.family_hash, config);
}

void StoredWinners::note_tested(const Case& one, const CaseOutcome& outcome) {
  if (outcome.entry && suspicion_of(one, outcome.entry->config) != Suspicion::kNone)
    tested_suspects_.emplace(one.config_id, outcome.entry->config);
}

// It opens the case, so a failure to do that counts too.
Status StoredWinners::stress_test(const CasePtr& one, const LaunchConfig& winner, double seconds) {
  return to_status([&] {
    workload_.open(one, {});
    Trial trial = workload_.check(winner);
    if (trial.ok()) trial = workload_.stress_test(winner, seconds);
    if (trial.ok()) return;
    note_rejection(*one, winner, trial.fault);
    fail(is_bad_output(trial.fault) ? StatusCode::kWrongOutput : StatusCode::kDeviceError, "{}",
         trial.reason());
  });
}

bool StoredWinners::passes_on_new_data(const CasePtr& one, CaseOutcome& outcome) {
  if (!outcome.entry || outcome.entry->files_hash == hash_sample_files(*one) ||
      !one->has_sample_data)
    return true;
  // If the run is stopped here, the case has no checked answer.
  CaseOutcome stored = std::exchange(outcome, {one->config_id});
  const Status status =
      stress_test(one, stored.entry.value_or(Entry{}).config, kNewDataStressSeconds);
  if (status.ok()) {
    outcome = std::move(stored);
  } else {
    observer_.warn(
        fmt::format("{}: tuning again, since the stored winner fails on these arrays: {}",
                    one->config_id, status.message()));
  }
  return status.ok();
}

void StoredWinners::drop(const Case& one, CaseOutcome& outcome, const std::string& reason) {
  observer_.warn(fmt::format("{}: removed its stored winner {}: {}", one.config_id,
                             to_string(outcome.entry.value_or(Entry{}).config), reason));
  Update update = database_.update_for(one);
  update.erase = true;
  if (database_.has_search(one)) update.progress = database_.current_search(one);
  database_.save(one, update);
  outcome = {one.config_id};
}

bool StoredWinners::is_untested_suspect(const Case& one, const CaseOutcome& outcome) const {
  return outcome.entry && suspicion_of(one, outcome.entry->config) != Suspicion::kNone &&
         !tested_suspects_.contains({one.config_id, outcome.entry->config});
}

// Another size's word costs no winner of an earlier run, and never the baseline.
bool StoredWinners::drop_if_unstable(const Case& one, CaseOutcome& outcome) {
  if (!outcome.entry || !is_untested_suspect(one, outcome) || outcome.state != CaseState::kTuned ||
      outcome.entry->time_ns == outcome.entry->default_time_ns ||
      suspicion_of(one, outcome.entry->config) != Suspicion::kUnstableElsewhere)
    return false;
  drop(one, outcome, unstable_elsewhere().reason());
  return true;
}

bool StoredWinners::drop_if_wrong(const CasePtr& one, CaseOutcome& outcome, double most_seconds) {
  if (drop_if_unstable(*one, outcome)) return true;
  if (!outcome.entry || !is_untested_suspect(*one, outcome) ||
      (one->has_sample_data && outcome.state != CaseState::kTuned))
    return false;
  note_tested(*one, outcome);
  const Status status =
      stress_test(one, outcome.entry->config,
                  std::min(kStressFactorForSuspects * kLeastKernelStressSeconds, most_seconds));
  if (status.code() != StatusCode::kWrongOutput) return false;
  drop(*one, outcome, status.message());
  return true;
}

}  // namespace lwstune::internal::inline tuner
