#include "tuner/suite/tune_suite.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/cluster.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tuner/findings/findings.h"
#include "tuner/suite/stored_winners.h"
#include "workloads/worker/compile_ahead.h"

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
// Cases with untried candidates get another turn if the last pass left this share of its time.
constexpr double kLeastShareForAnotherPass = 0.08;
// Between two rough times.
constexpr double kClearlyFasterRatio = 0.97;
// Of a case's part of the progress bar; the rest is for the race.
constexpr double kExplorationShareOfBar = 0.9;

void erase_root(std::string& text, const std::string& root) {
  for (size_t at = 0; (at = text.find(root, at)) != std::string::npos;) text.erase(at, root.size());
}

constexpr const char* kTrialSeconds = "trial_seconds";

TrialSeconds trial_seconds_in(const Json& search) {
  TrialSeconds tried;
  for (const auto& [name, seconds] : member(search, kTrialSeconds).items()) {
    if (seconds.is_number() && seconds >= 0) tried[name] = seconds;
  }
  return tried;
}

// Suites of ops are long, and an application must read their whole database.
bool keeps_findings(const Case& one) { return one.speed_bound() == SpeedBound::kNone; }

int64_t evaluated_in(const std::vector<CaseOutcome>& outcomes) {
  int64_t sum = 0;
  for (const CaseOutcome& outcome : outcomes) sum += outcome.entry ? outcome.entry->evaluated : 0;
  return sum;
}

class SuiteTuner {
 public:
  SuiteTuner(const SuiteOptions& options, const WorkerOptions& worker, Host& host,
             TuneObserver& observer)
      : options_(options),
        stop_(worker.stop),
        host_(host),
        workload_(worker, [this](const Case& one) { return start_of(one); }),
        device_(on_cluster(workload_.worker().device(), host.cluster())),
        observer_(observer),
        database_(options.database, device_, format_cores(host.cores()), observer),
        winners_(database_, workload_, observer) {
    observer.started(describe_run(workload_.worker(), host_));
  }

  std::vector<CaseOutcome> run(const std::vector<CasePtr>& cases) {
    std::vector<CaseOutcome> outcomes;
    std::vector<size_t> pending;
    for (const CasePtr& one : cases) {
      CaseOutcome& outcome = outcomes.emplace_back(CaseOutcome{one->config_id});
      outcome.entry = entry_from(database_.current_entry(*one));
      if (outcome.entry && !options_.force) {
        for (const auto& [label, reason] : outcome.entry->rejected)
          winners_.note_rejection(*one, label, fault_named_in(reason));
      }
      if (is_done(*one, outcome)) {
        outcome.state = CaseState::kKept;
      } else {
        pending.push_back(outcomes.size() - 1);
      }
    }
    // Under a budget, a case with no answer at all comes before one with a rough answer.
    std::ranges::stable_partition(pending, [&](size_t i) { return !outcomes[i].entry; });
    try {
      // A mistake in any user's kernel ends the run before the database is touched.
      for (const size_t i : pending) workload_.validate(*cases[i]);
      for (size_t i = 0; i < cases.size(); ++i) {
        database_.promote_current_entry(*cases[i]);
        renew_recipe(*cases[i], outcomes[i]);
        database_.renew_work(*cases[i]);
        winners_.note_tested(*cases[i], outcomes[i]);
        if (options_.keeps_trials && !options_.force &&
            !winners_.passes_on_new_data(cases[i], outcomes[i]))
          std::erase(pending, i);
      }
      add_cases_of_wrong_winners(cases, outcomes, pending);
      // Time that some cases did not need goes to those with candidates left: first to those that
      // have not converged, and at last also to those that are at their speed bound.
      StopAt stop_at = has_budget() ? StopAt::kSpeedBound : StopAt::kConvergence;
      for (double enough = 0; !pending.empty() && options_.budget.left() > enough;) {
        if (has_budget()) enough = kLeastShareForAnotherPass * options_.budget.left();
        std::vector<size_t> turns = pending;
        if (total_ > 0)
          std::erase_if(turns,
                        [&](size_t i) { return outcomes[i].entry && outcomes[i].entry->finished; });
        if (turns.empty() || (has_budget() && pending.size() == 1)) stop_at = StopAt::kDeadline;
        const int64_t before = evaluated_in(outcomes);
        const bool is_for_all = turns.empty() || turns.size() == pending.size();
        tune_each(cases, turns.empty() ? pending : turns, stop_at, outcomes);
        // What is left takes longer to build than the budget allows.
        const bool is_stuck =
            is_for_all && stop_at == StopAt::kDeadline && evaluated_in(outcomes) == before;
        std::erase_if(pending, [&](size_t i) {
          return is_stuck || outcomes[i].state != CaseState::kTuned || !outcomes[i].can_go_on ||
                 !has_budget();
        });
        add_cases_of_wrong_winners(cases, outcomes, pending);
      }
    } catch (const Stopped&) {
      if (current_ != nullptr) keep_stopped(*cases[current_ - outcomes.data()], *current_);
    }
    for (size_t i = 0; i < cases.size(); ++i) winners_.drop_if_unstable(*cases[i], outcomes[i]);
    settle_database(options_.database);
    for (size_t i = 0; i < cases.size(); ++i)
      observer_.answered(*cases[i], outcomes[i], database_.current_entry(*cases[i]));
    return outcomes;
  }

 private:
  void tune_each(const std::vector<CasePtr>& cases, const std::vector<size_t>& pending,
                 StopAt stop_at, std::vector<CaseOutcome>& outcomes) {
    total_ += pending.size();
    std::vector<CasePtr> queue;
    queue.reserve(pending.size());
    for (const size_t i : pending) queue.push_back(cases[i]);
    for (size_t turn = 0; turn < pending.size() && !options_.budget.passed(); ++turn) {
      const size_t i = pending[turn];
      // A turn that is mostly spent on opening the case gains little, so then fewer cases get one.
      const double usable = usable_seconds(options_.budget.left());
      const double share =
          std::max(usable / static_cast<double>(pending.size() - turn), outcomes[i].seconds);
      if (outcomes[i].seconds > 0 && turn > 0 && share > usable) break;
      const Stopwatch watch;
      tune(cases[i], std::span(queue).subspan(turn + 1), stop_at, Deadline(std::min(share, usable)),
           outcomes[i]);
      outcomes[i].seconds = watch.seconds();
      observer_.case_ended(outcomes[i]);
      ++done_;
    }
  }

  // A call from Python returns the stored entry, and may be forced because that one is wrong.
  bool replaces_any_entry() const { return options_.force && options_.keeps_trials; }

  bool has_budget() const { return std::isfinite(options_.budget.left()); }

  std::optional<Recipe> recipe_for(const Case& one, const LaunchConfig& winner) const {
    std::optional<Recipe> recipe = one.recipe_of(winner, workload_.worker().limits());
    if (!recipe) return recipe;
    recipe->config_id = one.config_id;
    if (!options_.staged_root.empty()) erase_root(recipe->options, options_.staged_root);
    return recipe;
  }

  // An entry from 0.2.0 has none, and a source may have been renamed. Neither needs a search.
  void renew_recipe(const Case& one, CaseOutcome& outcome) {
    if (!outcome.entry) return;
    std::optional<Recipe> recipe;
    // A winner that was edited by hand may be no candidate.
    const Status status = to_status([&] { recipe = recipe_for(one, outcome.entry->config); });
    if (!status.ok() || !recipe || recipe == outcome.entry->recipe) return;
    outcome.entry->recipe = std::move(recipe);
    database_.save(recipe_update(device_, one.config_id, *outcome.entry));
  }

  // With what only a report, or a call from Python, needs.
  void save_search(const Case& one, const Update& update) {
    Json value = to_json(update);
    if (update.progress) {
      for (const auto& [name, seconds] : trial_seconds_)
        value["search"][kTrialSeconds][name] = std::round(seconds * 1e3) / 1e3;
    }
    if (update.entry && recording_ && keeps_findings(one)) {
      const Landscape landscape = landscape_of(*recording_, one, device_);
      put_findings(value["entry"], findings_of(landscape, factors_of(landscape)));
    }
    if (update.entry && recording_ && options_.keeps_trials) {
      put_trials(value["entry"], *recording_, {options_.budget_seconds, hash_files(one)});
    }
    database_.save(value);
  }

  // A winner may have been stored before another size showed its setting to be wrong.
  void add_cases_of_wrong_winners(const std::vector<CasePtr>& cases,
                                  std::vector<CaseOutcome>& outcomes,
                                  std::vector<size_t>& pending) {
    for (size_t i = 0; i < cases.size(); ++i) {
      const double seconds = options_.budget.left() / static_cast<double>(2 * cases.size());
      if (winners_.drop_if_wrong(cases[i], outcomes[i], seconds) &&
          std::ranges::count(pending, i) == 0)
        pending.insert(pending.begin(), i);
    }
  }

  // The rejected candidates, by the names that a person knows.
  std::map<std::string, std::string> labelled_rejections(const Case& one) const {
    std::map<std::string, std::string> reasons;
    for (const auto& [name, reason] : progress_.rejected) {
      const std::optional<LaunchConfig> config = config_named(name);
      reasons[config ? one.label(*config) : name] = reason;
    }
    return reasons;
  }

  void complete(const Case& one, Entry& entry) const {
    entry.cores = format_cores(host_.cores());
    entry.rejected = labelled_rejections(one);
    entry.recipe = recipe_for(one, entry.config);
  }

  bool is_done(const Case& one, const CaseOutcome& outcome) const {
    const std::optional<Entry>& entry = outcome.entry;
    if (options_.force || !entry || entry->mode < options_.mode) return false;
    if (options_.keeps_trials && has_budget() &&
        search_inputs_in(database_.current_entry(one)).budget_seconds >= options_.budget_seconds) {
      return true;
    }
    if (!entry->finished) return false;
    // Cores of one record need not be alike.
    if (host_.mixes_cores() && device_.backend == "cpu" && !entry->cores.empty() &&
        entry->cores != format_cores(host_.cores())) {
      return false;
    }
    const Json& search = database_.current_search(one);
    // A budget takes a converged search further. A forced one that was cut short left the old entry
    // in place.
    if (member(search, "converged") == true ? has_budget()
                                            : text_of(search, "mode") == mode_name(options_.mode))
      return false;
    return options_.recordings.has(outcome.config_id);
  }

  void cool_down() {
    host_.cool_down([this](const std::string& message) { observer_.warn(message); }, stop_);
  }

  void check_temperature() {
    if (!next_sensor_read_.passed()) return;
    throttled_ = host_.throttled() || throttled_;
    cool_down();
    next_sensor_read_ = Deadline(kSensorIntervalSeconds);
  }

  SearchStart start_of(const Case& one) const {
    return {database_.hints_for(one),
            options_.seed ^ std::stoull(hash_text(one.config_id), nullptr, 16)};
  }

  CaseOptions case_options(const CasePtr& one, StopAt stop_at, const Deadline& deadline) {
    // A search that goes on does not become a shallower one.
    CaseOptions options{
        .mode = progress_.converged ? std::max(options_.mode, progress_.mode) : options_.mode,
        .start = start_of(*one),
        .stop_at = stop_at,
        .deadline = deadline,
        .source_hash = one->source_hash(device_.backend),
        .case_hash = one->case_hash(),
        .has_stored_entry = !database_.stored("entries", one->config_id).is_null(),
        .checks_all = !options_.recordings.folders[RecordingFolders::kT4].empty(),
        .least_stress_seconds = keeps_findings(*one) ? kLeastKernelStressSeconds : 0};
    options.suspicion_of = [this, &one](const LaunchConfig& config) {
      return winners_.suspicion_of(*one, config);
    };
    options.on_step = [this, &one, checkpoint = Deadline(kCheckpointSeconds)](double done) mutable {
      observer_.progress(one->config_id, static_cast<double>(done_) + kExplorationShareOfBar * done,
                         total_);
      check_temperature();
      if (!checkpoint.passed()) return;
      const Stopwatch watch;
      Update update = database_.update_for(*one);
      update.progress = progress_;
      save_search(*one, update);
      checkpoint = Deadline(std::max(kCheckpointSeconds, watch.seconds() / kMostCheckpointShare));
    };
    options.on_best = [this](const std::optional<Entry>& entry) { best_so_far_ = entry; };
    if (!options_.recordings.empty() || keeps_findings(*one) || options_.keeps_trials) {
      options.on_trials = [this](const Recording& recording) { recording_ = recording; };
      options.trial_seconds = &trial_seconds_;
    }
    options.on_rejection = [this, &one, shown = std::map<Fault, size_t>()](
                               const LaunchConfig& config, const Trial& trial) mutable {
      const std::string label = one->label(config);
      winners_.note_rejection(*one, label, trial.fault);
      current_->full_reasons[label] = trial.reason().substr(0, kLongestReason);
      // A compiler's log is long, and much the same for every candidate.
      if (++shown[trial.fault] > (trial.fault == Fault::kBuild ? 1 : kRejectionsShown)) return;
      observer_.warn(fmt::format("{}: rejected {}: {}", one->config_id, label, trial.reason()));
    };
    options.on_bad_clock = [this, &one](const Trial& trial) {
      observer_.warn(fmt::format("{}: {}; timing this case by the host clock", one->config_id,
                                 trial.reason()));
    };
    return options;
  }

  void tune(const CasePtr& one, std::span<const CasePtr> later, StopAt stop_at,
            const Deadline& deadline, CaseOutcome& outcome) {
    observer_.progress(one->config_id, static_cast<double>(done_), total_);
    cool_down();
    throttled_ = host_.throttled();

    const bool afresh = options_.force && outcome.state == CaseState::kNotReached;
    progress_ = afresh ? SearchProgress{} : progress_from(database_.current_search(*one));
    trial_seconds_ = trial_seconds_in(database_.current_search(*one));
    if (options_.keeps_trials && outcome.state == CaseState::kNotReached) forget_faults_of_data();
    current_ = &outcome;
    best_so_far_.reset();
    recording_.reset();
    recorded_case_ = one;
    const CaseOptions options = case_options(one, stop_at, deadline);
    CaseResult result;
    try {
      workload_.open(one, later);
      result = tune_case(workload_, options, progress_);
    } catch (const Error& error) {
      if (error.code() == StatusCode::kIoError) throw;
      outcome.state = CaseState::kNoneRan;
      if (error.code() == StatusCode::kOutOfMemory) outcome.state = CaseState::kSkipped;
      if (error.code() == StatusCode::kWrongOutput) outcome.state = CaseState::kOnlyWrong;
      outcome.reason = error.what();
      outcome.entry.reset();
      current_ = nullptr;
      return;
    }
    current_ = nullptr;
    if (result.entry) {
      complete(*one, *result.entry);
      result.entry->throttled = host_.throttled() || throttled_;
    }
    if (result.entry && !result.baseline.doubt.empty())
      observer_.warn(one->config_id + ": " + result.baseline.doubt);
    keep(one, result, outcome);
    winners_.note_tested(*one, outcome);
    save_recording();
  }

  // The user may have stopped the search because of them, and mended the arrays.
  void forget_faults_of_data() {
    std::erase_if(progress_.rejected, [](const auto& rejection) {
      const Fault fault = fault_named_in(rejection.second);
      return Trial{fault}.gave_bad_output() || fault == Fault::kCrash;
    });
  }

  // After the database, which matters more if the disk is full.
  void save_recording() {
    if (!recording_ || options_.recordings.empty()) return;
    options_.recordings.write(*recording_, *recorded_case_, device_);
    observer_.recorded(recorded_case_->config_id);
  }

  // Only the winner of this very case counts: another's may be right for its own suite.
  std::optional<Fault> fault_of_stored_winner(const Case& one) const {
    const std::optional<LaunchConfig> old = config_from(database_.current_entry(one));
    const auto found = old ? progress_.rejected.find(to_string(*old)) : progress_.rejected.end();
    if (found == progress_.rejected.end()) return std::nullopt;
    return fault_named_in(found->second);
  }

  bool is_stored_winner_wrong(const Case& one) const {
    return Trial{fault_of_stored_winner(one).value_or(Fault::kNone)}.gave_bad_output();
  }

  void say_if_displacing(const Case& one) {
    const std::optional<Entry> first = entry_from(database_.stored("entries", one.config_id));
    if (!first || first->case_hash.empty() || options_.keeps_trials ||
        (first->case_hash == one.case_hash() &&
         first->source_hash == one.source_hash(device_.backend)))
      return;
    observer_.warn(fmt::format(
        "{}: displaced the winner of another source or case ({}). It stays in the database, for "
        "lookups with its source's hash; if it is another kernel, give one of them a 'name'",
        one.config_id, label_of(*first)));
  }

  // A budget that ends in the middle of a build or a launch still leaves an answer.
  void keep_stopped(const Case& one, CaseOutcome& outcome) {
    if (progress_.evaluations() == 0) return;
    Update update = database_.update_for(one);
    update.progress = progress_;
    update.erase = is_stored_winner_wrong(one) && !one.has_sample_data();
    if (update.erase) outcome.entry.reset();
    update.force = replaces_any_entry();
    if (best_so_far_ && (!outcome.entry || update.force) && options_.budget.passed()) {
      say_if_displacing(one);
      complete(one, *best_so_far_);
      best_so_far_->evaluated = progress_.evaluations();
      update.entry = outcome.entry = best_so_far_;
      outcome.state = CaseState::kTuned;
      describe_search(outcome, true);
    } else if (options_.keeps_trials && !options_.force && outcome.entry && recording_ &&
               !is_stored_winner_wrong(one) && options_.budget.passed()) {
      // The winner stays, with this budget and its trials.
      outcome.entry->evaluated = progress_.evaluations();
      complete(one, *outcome.entry);
      update.entry = outcome.entry;
      outcome.state = CaseState::kTuned;
    }
    save_search(one, update);
    save_recording();
  }

  void describe_search(CaseOutcome& outcome, bool can_go_on) const {
    outcome.evaluations_at_gain = progress_.evaluations_at_gain;
    outcome.seconds_at_gain = progress_.seconds_at_gain;
    outcome.can_go_on = can_go_on;
  }

  bool is_clearly_faster(const LaunchConfig& winner, const LaunchConfig& old) const {
    const auto mine = progress_.ratios.find(to_string(winner));
    const auto theirs = progress_.ratios.find(to_string(old));
    return mine != progress_.ratios.end() && theirs != progress_.ratios.end() &&
           mine->second < kClearlyFasterRatio * theirs->second;
  }

  void keep(const CasePtr& one, const CaseResult& result, CaseOutcome& outcome) {
    outcome.entry = result.entry;
    outcome.count_is_exact = result.size.is_exact;
    Update update = database_.update_for(*one);
    update.entry = result.entry;
    const std::optional<LaunchConfig> old = config_from(database_.current_entry(*one));
    const bool old_failed = fault_of_stored_winner(*one).has_value();
    // With sample data, a slip in those is the likelier cause, and must cost no winner.
    update.erase = old && !result.entry && !one->has_sample_data() &&
                   (is_stored_winner_wrong(*one) || result.baseline.is_outvoted);
    if (result.entry) {
      say_if_displacing(*one);
      outcome.state = CaseState::kTuned;
      // Suites of ops are long, and their searches have seen what matters.
      const bool is_worth_keeping =
          !result.entry->finished || has_budget() || workload_.speed_bound() == SpeedBound::kNone;
      describe_search(outcome, !result.is_exhausted && is_worth_keeping);
      if (outcome.can_go_on) update.progress = progress_;
      // A rough answer replaces a finished one only if that no longer works, or has been beaten.
      update.force = old_failed || replaces_any_entry() ||
                     (options_.force && result.entry->finished) ||
                     (old && is_clearly_faster(result.entry->config, *old));
    } else if (result.baseline.is_outvoted) {
      outcome.state = CaseState::kOnlyWrong;
      outcome.reason = result.baseline.doubt;
    } else {
      outcome.state = result.saw_bad_output ? CaseState::kOnlyWrong : CaseState::kNoneRan;
      std::map<std::string, std::string> rejected = outcome.full_reasons;
      rejected.merge(labelled_rejections(*one));
      outcome.reason =
          rejected.empty()
              ? "it has no legal candidate"
              : fmt::format("all {} candidates tried failed, such as {}: {}", rejected.size(),
                            rejected.begin()->first, split(rejected.begin()->second, "\n").front());
    }
    // With no entry this only clears a checkpoint, so that the next run tries everything again.
    if (result.entry || update.erase || !database_.current_search(*one).is_null())
      save_search(*one, update);
  }

  const SuiteOptions& options_;
  std::function<bool()> stop_;
  Host& host_;
  CompileAhead workload_;
  DeviceId device_;
  TuneObserver& observer_;
  SuiteDatabase database_;
  StoredWinners winners_;
  CaseOutcome* current_ = nullptr;  // of the case that is being searched
  std::optional<Entry> best_so_far_;
  SearchProgress progress_;
  TrialSeconds trial_seconds_;
  CasePtr recorded_case_;
  std::optional<Recording> recording_;
  bool throttled_ = false;
  Deadline next_sensor_read_{0};
  size_t done_ = 0;
  size_t total_ = 0;
};

}  // namespace

std::vector<CaseOutcome> tune_suite(const std::vector<CasePtr>& cases, const SuiteOptions& options,
                                    const WorkerOptions& worker, Host& host,
                                    TuneObserver& observer) {
  WorkerOptions warning = worker;
  warning.warn = [&](const std::string& text) { observer.warn(text); };
  return SuiteTuner(options, warning, host, observer).run(cases);
}

}  // namespace lwstune::internal::inline tuner
