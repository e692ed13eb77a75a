#include "tuner/case/trial_history.h"

#include <algorithm>

#include "workloads/redaction.h"

namespace lwstune::internal::inline tuner {

TrialHistory::TrialHistory(Workload& workload, const Space& space, const CaseOptions& options,
                           SearchProgress& progress)
    : workload_(workload), space_(space), options_(options), progress_(progress) {
  // The file may have been edited, so what is no candidate is dropped.
  const auto record_of = [&](const std::string& name) -> Record* {
    const std::optional<LaunchConfig> config = config_named(name);
    const std::optional<Point> point = config ? space.point_of(*config) : std::nullopt;
    if (!point) return nullptr;
    // The default may be a candidate at a smaller local size, to fit its build.
    const bool is_known =
        space.contains(*point) ||
        std::ranges::equal(program_of(*point), program_of(space.best_guesses().front()));
    return is_known ? &records_[*point] : nullptr;
  };
  std::erase_if(progress.rejected, [&](const auto& named) {
    Record* record = record_of(named.first);
    if (record != nullptr) record->is_rejected = true;
    return record == nullptr;
  });
  std::erase_if(progress.illegal, [&](const std::string& name) {
    Record* record = record_of(name);
    if (record != nullptr) record->is_illegal = true;
    return record == nullptr;
  });
  std::erase_if(progress.ratios, [&](const auto& named) {
    Record* record = record_of(named.first);
    if (record == nullptr || record->is_rejected || record->is_illegal) return true;
    record->ratio = named.second;
    return false;
  });
  std::erase_if(progress.checked,
                [&](const std::string& name) { return !progress.ratios.contains(name); });
  for (auto& [name, reason] : progress.rejected) reason = redacted(reason);
  resume_clock();
}

void TrialHistory::resume_clock() {
  if (options_.trial_seconds == nullptr) return;
  TrialSeconds& tried = *options_.trial_seconds;
  std::erase_if(tried, [&](const auto& named) {
    return !progress_.ratios.contains(named.first) && !progress_.rejected.contains(named.first);
  });
  earlier_seconds_ = progress_.seconds;
  for (const auto& [name, seconds] : tried) earlier_seconds_ = std::max(earlier_seconds_, seconds);
  // 0.2.0 did not keep them.
  for (const auto& [point, record] : records_) {
    if (!record.is_illegal) tried.try_emplace(name_of(point), earlier_seconds_);
  }
}

void TrialHistory::note_tried(const Point& point) {
  if (options_.trial_seconds != nullptr)
    options_.trial_seconds->try_emplace(name_of(point), earlier_seconds_ + watch_.seconds());
}

TrialHistory::Record TrialHistory::operator[](const Point& point) const {
  const auto found = records_.find(point);
  return found == records_.end() ? Record{} : found->second;
}

bool TrialHistory::is_ruled_out(const Point& point) const {
  const Record record = (*this)[point];
  return record.is_rejected || record.is_illegal;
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

std::string TrialHistory::program_name_of(const Point& point) const {
  LaunchConfig config = space_.config_of(point);
  config.lws.reset();
  return to_string(config);
}

std::optional<double> TrialHistory::build_seconds(const Point& point) const {
  const auto found = progress_.build_seconds.find(program_name_of(point));
  if (found == progress_.build_seconds.end()) return std::nullopt;
  return found->second;
}

Recording TrialHistory::recording(const Point& first, double control_ns, bool with_builds) const {
  Recording recording;
  const auto add = [&](const Point& point) {
    const Record record = (*this)[point];
    RecordedTrial trial{space_.config_of(point)};
    if (record.ratio) {
      trial.time_ms = *record.ratio * control_ns * 1e-6;
      trial.is_checked = is_checked(point);
    } else if (record.is_rejected) {
      trial.reason = progress_.rejected.at(name_of(point));
      trial.fault = fault_named_in(trial.reason);
    } else {
      return;
    }
    if (with_builds) trial.build_ms = 1e3 * build_seconds(point).value_or(0);
    if (options_.trial_seconds != nullptr)
      trial.seconds = options_.trial_seconds->at(name_of(point));
    recording.trials.push_back(std::move(trial));
  };
  add(first);
  const auto leading = std::ssize(recording.trials);
  for (const auto& [point, record] : records_) {
    if (point != first) add(point);
  }
  std::ranges::stable_sort(recording.trials.begin() + leading, recording.trials.end(), {},
                           &RecordedTrial::seconds);
  recording.candidates = std::max(
      static_cast<double>(recording.trials.size()),
      std::round(space_.size().candidates) - static_cast<double>(progress_.illegal.size()));

  const auto share_program = [](const Point& a, const Point& b) {
    return std::ranges::equal(program_of(a), program_of(b));
  };
  recording.has_variants = space_.best_guesses().size() > 1;
  recording.searches_local_size =
      std::ranges::adjacent_find(records_, share_program, &decltype(records_)::value_type::first) !=
          records_.end() ||
      std::ranges::any_of(space_.neighbours(first),
                          [&](const Point& other) { return share_program(first, other); });
  return recording;
}

std::vector<std::pair<Point, double>> TrialHistory::builds() const {
  std::vector<std::pair<Point, double>> found;
  for (const auto& [name, seconds] : progress_.build_seconds) {
    const std::optional<LaunchConfig> config = config_named(name);
    if (const auto point = config ? space_.point_of(*config) : std::nullopt)
      found.emplace_back(*point, seconds);
  }
  return found;
}

void TrialHistory::set_build_seconds(const Point& point, double seconds) {
  // A second build may come from the driver's cache.
  double& longest = progress_.build_seconds[program_name_of(point)];
  longest = std::max(longest, seconds);
}

void TrialHistory::set_ratio(const Point& point, double ratio) {
  records_[point].ratio = progress_.ratios[name_of(point)] = ratio;
  note_tried(point);
}

void TrialHistory::rebase_on(const Point& control) {
  if (const std::optional<double> base = (*this)[control].ratio) {
    for (const auto& [point, record] : records_) {
      if (record.ratio && *base != 1) set_ratio(point, *record.ratio / *base);
    }
  } else {
    forget_times();
  }
  set_ratio(control, 1);
}

void TrialHistory::forget_times() {
  for (auto& [point, record] : records_) record.ratio.reset();
  progress_.ratios.clear();
  progress_.evaluations_at_gain = progress_.evaluations() + 1;
  progress_.converged = false;
}

void TrialHistory::rule_out(const Point& point, const Trial& trial) {
  const std::string name = name_of(point);
  progress_.ratios.erase(name);
  progress_.checked.erase(name);
  const bool is_illegal = trial.fault == Fault::kIllegal;
  records_[point] = {.is_rejected = !is_illegal, .is_illegal = is_illegal};
  if (is_illegal) {
    progress_.illegal.insert(name);
    return;
  }
  progress_.rejected[name] = redacted(trial.reason());
  note_tried(point);
  saw_bad_output_ = saw_bad_output_ || trial.gave_bad_output();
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
    if (!record.is_rejected ||
        fault_named_in(progress_.rejected.at(name_of(point))) != Fault::kWrong)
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
  progress_.checked.insert(name_of(point));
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
