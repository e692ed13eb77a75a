#include "tuner/suite/case_search.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline tuner {
namespace {

// At most this much of a long search is lost to kill -9 or a power cut.
constexpr double kCheckpointSeconds = 5;
// Unless the search has grown so long that saving it would take more than this share of the time.
constexpr double kMostCheckpointShare = 0.02;
// For each kind of fault in a case. The entry has them all.
constexpr size_t kRejectionsShown = 5;
// In bytes. A compiler's whole log for each candidate would fill the memory.
constexpr size_t kLongestReason = 300;
// A sensor may take longer to read than a candidate to time.
constexpr double kSensorIntervalSeconds = 0.25;
// Between two rough times.
constexpr double kClearlyFasterRatio = 0.97;

class CaseSearch {
 public:
  CaseSearch(const TuneRun& run, const CasePtr& one, const Turn& turn, CaseOutcome& outcome)
      : run_(run),
        case_(one),
        turn_(turn),
        outcome_(outcome),
        stored_(run.database.current_entry(*one)),
        progress_(turn.search != nullptr ? *turn.search : own_search_) {
    if (turn.search == nullptr)
      own_search_ = search_to_continue(run.database, *one, turn.force,
                                       outcome.state == CaseState::kNotReached);
  }

  void run(std::span<const CasePtr> later) {
    turn_.on_progress(0);
    cool_down();
    throttled_ = run_.host.throttled();
    CaseResult result;
    try {
      if (!turn_.is_open) run_.workload.open(case_, later);
      result = tune_case(run_.workload, case_options(), progress_);
    } catch (const Error& error) {
      if (error.code() == StatusCode::kIoError) throw;
      return note_failure(error);
    } catch (const Stopped&) {
      keep_stopped();
      throw;
    }
    keep(result);
    run_.winners.note_tested(*case_, outcome_);
    save_recording();
  }

 private:
  std::optional<SearchProgress> finished_search() const {
    SearchProgress search = stored_ ? run_.database.current_search(*case_) : SearchProgress{};
    return search.exhausted || search.converged ? std::optional(std::move(search)) : std::nullopt;
  }

  void warn(const std::string& text) const { run_.observer.warn(case_->config_id + ": " + text); }

  void cool_down() const {
    run_.host.cool_down([this](const std::string& text) { run_.observer.warn(text); }, run_.stop);
  }

  CaseOptions case_options() {
    CaseOptions options = options_for_trials(run_, *case_, shown_, outcome_);
    // A search that goes on does not become a shallower one.
    if (progress_.converged ||
        (turn_.shared_builds != nullptr && turn_.shared_builds->max_builds > 0))
      options.mode = std::max(options.mode, progress_.mode);
    options.start = turn_.start;
    options.stop_at = turn_.stop_at;
    options.deadline = turn_.deadline;
    options.has_stored_entry = run_.database.first_entry(*case_).has_value();
    options.checks_all = !run_.options.recordings.folders[RecordingFolders::kT4].empty();
    options.least_stress_seconds = is_users() ? kLeastKernelStressSeconds : 0;
    options.shared_builds = turn_.shared_builds;
    options.on_step = [this](double done) { between_candidates(done); };
    options.on_bad_clock = [this](const Trial& trial) {
      warn(trial.reason() + "; timing this case by the host clock");
    };
    // Each costs a stress test, and a family's size has had its first answer.
    if (turn_.shared_builds == nullptr || !outcome_.entry || turn_.force == Force::kReplace)
      options.on_best = [this](const std::optional<Entry>& entry) { best_so_far_ = entry; };
    return options;
  }

  bool is_users() const { return case_->rules() != nullptr; }

  void between_candidates(double done) {
    turn_.on_progress(done);
    if (next_sensor_read_.passed()) {
      throttled_ = run_.host.throttled() || throttled_;
      cool_down();
      next_sensor_read_ = Deadline(kSensorIntervalSeconds);
    }
    if (!next_checkpoint_.passed()) return;
    const Stopwatch watch;
    run_.database.save(*case_, update_with_search());
    next_checkpoint_ =
        Deadline(std::max(kCheckpointSeconds, watch.seconds() / kMostCheckpointShare));
  }

  void note_failure(const Error& error) {
    outcome_.state = CaseState::kNoneRan;
    if (error.code() == StatusCode::kOutOfMemory) outcome_.state = CaseState::kSkipped;
    if (error.code() == StatusCode::kWrongOutput) outcome_.state = CaseState::kOnlyWrong;
    outcome_.reason = error.what();
    outcome_.entry.reset();
  }

  Update update_with_search() const {
    Update update = run_.database.update_for(*case_);
    update.progress = progress_;
    return update;
  }

  // After the database, which matters more if the disk is full.
  void save_recording() const {
    const RecordingFolders& recordings = run_.options.recordings;
    // Until the control has been timed, ratios give no times.
    const bool has_times =
        progress_.control_ns > 0 ||
        std::ranges::none_of(progress_.trials, [](auto& one) { return one.second.ok(); });
    if (recordings.empty() || progress_.trials.empty() || !has_times) return;
    recordings.write(progress_, *case_, run_.database.device());
    run_.observer.recorded(case_->config_id);
  }

  // What this search says of the winner of this very case. Another's may be right for its suite.
  TrialRecord trial_of_stored_winner() const {
    const auto found = stored_ ? progress_.trials.find(stored_->config) : progress_.trials.end();
    return found != progress_.trials.end() ? found->second : TrialRecord{};
  }

  bool is_stored_winner_wrong() const { return is_bad_output(trial_of_stored_winner().fault); }

  void take_as_winner(Entry entry, bool can_go_on, Update& update) {
    const std::optional<Entry> first = run_.database.first_entry(*case_);
    if (first && !progress_.is_carried_over && !first->origin.case_hash.empty() &&
        !first->origin.matches({entry.origin.source_hash, entry.origin.case_hash}))
      run_.observer.displaced(case_->config_id, *first);
    entry.evaluated = progress_.evaluations();
    entry.rejected = reasons_by_label(progress_);
    update.entry = outcome_.entry = std::move(entry);
    outcome_.state = CaseState::kTuned;
    outcome_.evaluations_at_gain = progress_.evaluations_at_gain;
    outcome_.seconds_at_gain = progress_.seconds_at_gain;
    outcome_.can_go_on = can_go_on;
  }

  // A budget that ends in the middle of a build or a launch still leaves an answer.
  void keep_stopped() {
    if (progress_.evaluations() == 0) return;
    const bool is_spent = run_.options.budget.passed();
    if (is_spent) progress_.budget_seconds = run_.options.budget_seconds;
    Update update = update_with_search();
    update.erase = is_stored_winner_wrong() && may_lose_winner_;
    if (update.erase) outcome_.entry.reset();
    update.force = turn_.force == Force::kReplace;
    if (is_spent && best_so_far_ && (!outcome_.entry || update.force)) {
      run_.database.complete(*case_, *best_so_far_);
      take_as_winner(*best_so_far_, true, update);
    } else if (is_spent && outcome_.entry && turn_.force == Force::kNo &&
               !is_stored_winner_wrong()) {
      take_as_winner(*outcome_.entry, true, update);
    }
    run_.database.save(*case_, update);
    save_recording();
  }

  bool beats_stored_winner(const LaunchConfig& winner) const {
    const auto mine = progress_.trials.find(winner);
    return mine != progress_.trials.end() &&
           mine->second.ratio < kClearlyFasterRatio * trial_of_stored_winner().ratio;
  }

  void keep(const CaseResult& result) {
    outcome_.entry.reset();
    outcome_.count_is_exact = result.size.is_exact;
    if (turn_.shared_builds == nullptr || turn_.shared_builds->is_last_turn)
      progress_.budget_seconds = run_.options.budget_seconds;
    Update update = run_.database.update_for(*case_);
    if (result.entry) {
      keep_winner(*result.entry, result, update);
    } else {
      explain_failure(result);
      update.erase =
          stored_ && may_lose_winner_ && (is_stored_winner_wrong() || result.baseline.is_outvoted);
      if (!update.erase) update.progress = finished_search_;
    }
    // With no entry this only clears a checkpoint, so that the next run tries everything again.
    if (result.entry || update.erase || run_.database.has_search(*case_))
      run_.database.save(*case_, update);
  }

  void keep_winner(Entry entry, const CaseResult& result, Update& update) {
    if (!result.baseline.doubt.empty()) warn(result.baseline.doubt);
    run_.database.complete(*case_, entry);
    entry.throttled = run_.host.throttled() || throttled_;
    // A rough answer replaces a finished one only if that no longer works, or has been beaten.
    update.force = !trial_of_stored_winner().ok() || turn_.force == Force::kReplace ||
                   (turn_.force != Force::kNo && entry.finished) ||
                   beats_stored_winner(entry.config);
    // Suites of ops are long, and an application must read their whole database.
    const bool can_go_on = !progress_.exhausted && (is_users() || !entry.finished ||
                                                    std::isfinite(run_.options.budget.left()));
    if (can_go_on || is_users()) update.progress = progress_;
    take_as_winner(std::move(entry), can_go_on, update);
  }

  void explain_failure(const CaseResult& result) {
    if (result.baseline.is_outvoted) {
      outcome_.state = CaseState::kOnlyWrong;
      outcome_.reason = result.baseline.doubt;
      return;
    }
    outcome_.state = result.saw_bad_output ? CaseState::kOnlyWrong : CaseState::kNoneRan;
    std::map<std::string, std::string> reasons = reasons_by_label(progress_);
    for (const auto& [config, reason] : outcome_.full_reasons) reasons[to_string(config)] = reason;
    outcome_.reason =
        reasons.empty()
            ? "it has no legal candidate"
            : fmt::format("all {} candidates tried failed, such as {}: {}", reasons.size(),
                          reasons.begin()->first, split(reasons.begin()->second, "\n").front());
  }

  const TuneRun& run_;
  const CasePtr& case_;
  const Turn& turn_;
  CaseOutcome& outcome_;
  std::optional<Entry> stored_;
  // With sample data, a slip in those is the likelier cause, and must cost no earlier run's winner.
  const bool may_lose_winner_ = !case_->has_sample_data || outcome_.state == CaseState::kTuned;
  // Of the stored winner.
  std::optional<SearchProgress> finished_search_ = finished_search();
  SearchProgress own_search_;
  SearchProgress& progress_;
  std::optional<Entry> best_so_far_;
  RejectionCounts shown_;
  bool throttled_ = false;
  Deadline next_sensor_read_{0};
  Deadline next_checkpoint_{kCheckpointSeconds};
};

}  // namespace

SearchProgress search_to_continue(const SuiteDatabase& database, const Case& one, Force force,
                                  bool is_first_turn) {
  SearchProgress search =
      database.has_search(one) ? database.current_search(one) : database.inherited_search(one);
  if (search.exhausted || (force != Force::kNo && is_first_turn)) return {};
  // The user may have stopped the search because of them, and mended the data.
  if (is_first_turn && one.has_sample_data) {
    std::erase_if(search.trials, [](const auto& tried) {
      return is_bad_output(tried.second.fault) || tried.second.fault == Fault::kCrash;
    });
  }
  return search;
}

CaseOptions options_for_trials(const TuneRun& run, const Case& one, RejectionCounts& shown,
                               CaseOutcome& outcome) {
  CaseOptions options{
      .mode = run.options.mode, .origin = run.database.origin_of(one), .form = one.form};
  options.suspicion_of = [&](const LaunchConfig& config) {
    return run.winners.suspicion_of(one, config);
  };
  options.on_rejection = [&](const LaunchConfig& config, const Trial& trial) {
    run.winners.note_rejection(one, config, trial.fault);
    outcome.full_reasons[config] = trial.reason().substr(0, kLongestReason);
    // A compiler's log is long, and much the same for every candidate.
    if (++shown[trial.fault] > (trial.fault == Fault::kBuild ? 1 : kRejectionsShown)) return;
    run.observer.warn(
        fmt::format("{}: rejected {}: {}", one.config_id, to_string(config), trial.reason()));
  };
  return options;
}

void search_case(const TuneRun& run, const CasePtr& one, std::span<const CasePtr> later,
                 const Turn& turn, CaseOutcome& outcome) {
  CaseSearch(run, one, turn, outcome).run(later);
}

}  // namespace lwstune::internal::inline tuner
