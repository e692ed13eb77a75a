#include "tuner/case/trial_history.h"

#include <algorithm>

#include "workloads/redaction.h"

namespace lwstune::internal::inline tuner {

TrialHistory::TrialHistory(Workload& workload, const Space& space, const CaseOptions& options,
                           SearchProgress& progress)
    : workload_(workload), space_(space), options_(options), progress_(progress) {
  // The file may have been edited, so what is no candidate is dropped.
  const auto record_of = [&](const LaunchConfig& config) -> Record* {
    const std::optional<Point> point = space.point_of(config);
    if (!point) return nullptr;
    // The default may be a candidate at a smaller local size, to fit its build.
    const bool is_known =
        space.contains(*point) ||
        std::ranges::equal(program_of(*point), program_of(space.best_guesses().front()));
    return is_known ? &records_[*point] : nullptr;
  };
  std::erase_if(progress.illegal, [&](const LaunchConfig& config) {
    Record* record = record_of(config);
    if (record != nullptr) record->is_illegal = true;
    return record == nullptr;
  });
  std::erase_if(progress.trials, [&](const auto& tried) {
    Record* record = record_of(tried.first);
    if (record == nullptr || record->is_illegal) return true;
    record->is_rejected = !tried.second.ok();
    if (tried.second.ok()) record->ratio = tried.second.ratio;
    return false;
  });
  earlier_seconds_ = progress.seconds;
  for (auto& [config, trial] : progress.trials) {
    trial.reason = redacted(trial.reason);
    rejections_ += trial.ok() ? 0 : 1;
    earlier_seconds_ = std::max(earlier_seconds_, trial.seconds);
  }
  count_candidates();
}

bool TrialHistory::saw_bad_output() const {
  return std::ranges::any_of(progress_.trials,
                             [](const auto& tried) { return is_bad_output(tried.second.fault); });
}

void TrialHistory::count_candidates() {
  progress_.candidates = std::max(
      static_cast<double>(progress_.evaluations()),
      std::round(space_.size().candidates) - static_cast<double>(progress_.illegal.size()));
}

// Adds it if it is new.
TrialRecord& TrialHistory::trial_of(const Point& point) {
  const auto [at, is_new] = progress_.trials.try_emplace(space_.config_of(point));
  if (!is_new) return at->second;
  at->second.seconds = earlier_seconds_ + watch_.seconds();
  // Candidates of one setting lie together.
  const auto next = std::next(records_.find(point));
  const auto shares_program = [&](auto other) {
    return std::ranges::equal(program_of(other->first), program_of(point));
  };
  if ((next != records_.end() && shares_program(next)) ||
      (std::prev(next) != records_.begin() && shares_program(std::prev(next, 2))))
    progress_.searches_local_size = true;
  count_candidates();
  return at->second;
}

bool TrialHistory::is_checked(const Point& point) const {
  const auto found = progress_.trials.find(space_.config_of(point));
  return (*this)[point].is_verified ||
         (found != progress_.trials.end() && found->second.is_checked);
}

TrialHistory::Record TrialHistory::operator[](const Point& point) const {
  const auto found = records_.find(point);
  return found == records_.end() ? Record{} : found->second;
}

bool TrialHistory::is_ruled_out(const Point& point) const {
  const Record record = (*this)[point];
  return record.is_rejected || record.is_illegal;
}

bool TrialHistory::has_tried_setting(const Point& point) const {
  const auto program = program_of(point);
  for (auto at = records_.lower_bound({program.begin(), program.end()});
       at != records_.end() && std::ranges::equal(program_of(at->first), program); ++at) {
    if (at->second.ratio || is_ruled_out(at->first)) return true;
  }
  return false;
}

std::vector<Point> TrialHistory::ranking() const {
  std::vector<std::pair<double, const Point*>> timed;
  for (const auto& [point, record] : records_) {
    if (record.ratio) timed.emplace_back(*record.ratio, &point);
  }
  std::ranges::stable_sort(timed, {}, &std::pair<double, const Point*>::first);
  std::vector<Point> ranked;
  ranked.reserve(timed.size());
  for (const auto& [ratio, point] : timed) ranked.push_back(*point);
  return ranked;
}

std::optional<double> TrialHistory::build_seconds(const Point& point) const {
  const auto found = progress_.build_seconds.find(setting_of(space_.config_of(point)));
  if (found == progress_.build_seconds.end()) return std::nullopt;
  return found->second;
}

std::vector<std::pair<Point, double>> TrialHistory::builds() const {
  std::vector<std::pair<Point, double>> found;
  for (const auto& [setting, seconds] : progress_.build_seconds) {
    if (const std::optional<Point> point = space_.point_of(setting))
      found.emplace_back(*point, seconds);
  }
  return found;
}

void TrialHistory::set_build_seconds(const Point& point, double seconds) {
  // A second build may come from the driver's cache.
  double& longest = progress_.build_seconds[setting_of(space_.config_of(point))];
  longest = std::max(longest, seconds);
}

void TrialHistory::set_ratio(const Point& point, double ratio) {
  Record& record = records_[point];
  TrialRecord& trial = trial_of(point);
  record.ratio = trial.ratio = ratio;
  trial.is_checked = trial.is_checked || record.is_verified;
}

void TrialHistory::rebase_on(const Point& control) {
  if (const std::optional<double> base = (*this)[control].ratio) {
    for (const auto& [point, record] : records_) {
      if (record.ratio && *base != 1) set_ratio(point, *record.ratio / *base);
    }
    progress_.control_ns *= *base;
  } else {
    forget_times();
  }
  set_ratio(control, 1);
}

void TrialHistory::forget_times() {
  for (auto& [point, record] : records_) record.ratio.reset();
  std::erase_if(progress_.trials, [](const auto& tried) { return tried.second.ok(); });
  progress_.control_ns = 0;
  progress_.evaluations_at_gain = progress_.evaluations() + 1;
  progress_.converged = false;
}

void TrialHistory::rule_out(const Point& point, const Trial& trial) {
  const bool is_illegal = trial.fault == Fault::kIllegal;
  rejections_ += (is_illegal ? 0 : 1) - (records_[point].is_rejected ? 1 : 0);
  records_[point] = {.is_rejected = !is_illegal, .is_illegal = is_illegal};
  if (is_illegal) {
    progress_.trials.erase(space_.config_of(point));
    progress_.illegal.insert(space_.config_of(point));
    return count_candidates();
  }
  TrialRecord& record = trial_of(point);
  record = {trial.fault, redacted(trial.reason()), 0, false, record.seconds};
  if (options_.on_rejection) options_.on_rejection(space_.config_of(point), trial);
}

Suspicion TrialHistory::suspicion_of(const Point& point) const {
  if (!options_.suspicion_of) return Suspicion::kNone;
  const Suspicion suspicion = options_.suspicion_of(space_.config_of(point));
  // The baseline's setting may be all that there is, so only its own launches can rule it out.
  const bool is_baselines =
      suspicion != Suspicion::kNone &&
      std::ranges::equal(program_of(point), program_of(space_.best_guesses().front()));
  return is_baselines ? Suspicion::kWrongElsewhere : suspicion;
}

std::vector<Point> TrialHistory::wrong_settings() const {
  std::vector<Point> wrong;
  for (const auto& [point, record] : records_) {
    if (!record.is_rejected || progress_.trials.at(space_.config_of(point)).fault != Fault::kWrong)
      continue;
    if (wrong.empty() || !std::ranges::equal(program_of(wrong.back()), program_of(point)))
      wrong.push_back(point);
  }
  return wrong;
}

Trial TrialHistory::check(const Point& point) {
  if (suspicion_of(point) == Suspicion::kUnstableElsewhere) return unstable_elsewhere();
  const Stopwatch watch;
  Trial trial = workload_.check(space_.config_of(point));
  if (!trial.ok()) return trial;
  check_seconds_ = std::min(check_seconds_, watch.seconds());
  records_[point].is_verified = true;
  if (records_[point].ratio) trial_of(point).is_checked = true;
  return trial;
}

std::optional<double> TrialHistory::verify(const Point& point) {
  Trial trial = check(point);
  const double ns = trial.ns;
  if (trial.ok() && (checks_have_missed_ || suspicion_of(point) != Suspicion::kNone))
    trial = workload_.stress_test(space_.config_of(point), 0);
  if (trial.ok()) return ns;
  rule_out(point, trial);
  return std::nullopt;
}

Trial TrialHistory::stress_test(const Point& point, double seconds) {
  if (!records_[point].is_verified || suspicion_of(point) == Suspicion::kUnstableElsewhere) {
    if (Trial trial = check(point); !trial.ok()) return trial;
  }
  Trial trial = workload_.stress_test(space_.config_of(point), seconds);
  if (trial.ok()) return trial;
  // The search has been following wrong candidates, so it has not seen the best of the right.
  for (auto& [other, record] : records_) record.is_verified = false;
  checks_have_missed_ = has_new_stress_failure_ = true;
  progress_.evaluations_at_gain = progress_.evaluations();
  progress_.converged = false;
  return trial;
}

}  // namespace lwstune::internal::inline tuner
