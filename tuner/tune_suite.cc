#include "tuner/tune_suite.h"

#include <nlohmann/json.hpp>

#include <span>

#include "kernels/core/error.h"
#include "kernels/core/text.h"
#include "tuner/database/hints.h"
#include "tuner/database/store.h"

namespace lwstune::internal {
namespace {

// At most this much of a long search is lost to kill -9 or a power cut.
constexpr double kCheckpointSeconds = 5;
constexpr size_t kRejectionsShown = 5;

class SuiteTuner {
 public:
  SuiteTuner(const SuiteOptions& options, const SiteOptions& site, TuneObserver& observer)
      : options_(options),
        stop_(site.worker.stop),
        host_(site.host),
        workload_(site.worker),
        observer_(observer),
        document_(open_for_writing(options.database)) {
    observer.started(describe_setting(workload_, host_));
  }

  std::vector<CaseOutcome> run(const std::vector<Case>& cases) {
    std::vector<CaseOutcome> outcomes;
    std::vector<size_t> pending;
    for (const Case& one : cases) {
      CaseOutcome& outcome = outcomes.emplace_back(CaseOutcome{one.config_id});
      outcome.entry = entry_from(stored("entries", one.config_id));
      if (outcome.entry && (outcome.entry->source_hash != one.source_hash_on(workload_.device()) ||
                            outcome.entry->case_hash != one.case_hash)) {
        outcome.entry.reset();
      }
      if (is_done(outcome)) {
        outcome.state = CaseState::kKept;
      } else {
        pending.push_back(outcomes.size() - 1);
      }
    }
    // Under a budget, a case with no answer at all comes before one with a rough answer.
    std::ranges::stable_partition(pending, [&](size_t i) { return !outcomes[i].entry; });
    try {
      // A mistake in any user's kernel ends the run before the database is touched.
      for (const size_t i : pending) workload_.validate(cases[i]);
      // Time that some cases did not need goes to those whose share ran out.
      for (double enough = 0; !pending.empty() && options_.budget.left() > enough;) {
        enough = 0.4 * options_.budget.left();
        tune_each(cases, pending, outcomes);
        std::erase_if(pending, [&](size_t i) {
          return outcomes[i].state != CaseState::kTuned ||
                 outcomes[i].entry.value_or(Entry{}).finished;
        });
      }
    } catch (const Stopped&) {
      if (!progress_.ratios.empty() || !progress_.rejected.empty()) {
        save({workload_.device(), in_hand_, {}, progress_});
      }
    }
    settle_database(options_.database);
    return outcomes;
  }

 private:
  void tune_each(const std::vector<Case>& cases, const std::vector<size_t>& pending,
                 std::vector<CaseOutcome>& outcomes) {
    total_ += pending.size();
    for (size_t turn = 0; turn < pending.size() && !options_.budget.passed(); ++turn) {
      const size_t i = pending[turn];
      const Stopwatch watch;
      tune(cases[i], coming_ops(cases, std::span(pending).subspan(turn + 1)), outcomes[i]);
      outcomes[i].seconds = watch.seconds();
      observer_.case_ended(outcomes[i]);
      ++done_;
    }
  }

  // As many of the next cases as could be compiled beside one, up to the first user's kernel.
  std::vector<const Case*> coming_ops(const std::vector<Case>& cases,
                                      std::span<const size_t> rest) const {
    std::vector<const Case*> coming;
    for (const size_t i : rest) {
      if (coming.size() + 1 >= workload_.compilers() || cases[i].op == nullptr) break;
      coming.push_back(&cases[i]);
    }
    return coming;
  }

  const Json& stored(const char* table, const std::string& config_id) const {
    return member(member(find_record(document_, workload_.device()), table), config_id);
  }

  bool is_done(const CaseOutcome& outcome) const {
    const std::optional<Entry>& entry = outcome.entry;
    if (options_.force || !entry || !entry->finished || entry->mode < options_.mode) return false;
    // Four big cores and four little ones are one device record.
    if (host_.mixes_cores() && workload_.device().backend == "cpu" && !entry->cores.empty() &&
        entry->cores != format_cores(host_.cores())) {
      return false;
    }
    // A forced search that was cut short left the old entry in place.
    if (text_of(stored("searches", outcome.config_id), "mode") == mode_name(options_.mode))
      return false;
    return options_.record_dir.empty() ||
           file_size(landscape_file(options_.record_dir, outcome.config_id)) > 0;
  }

  void save(const Update& update) {
    const Json value = to_json(update);
    save_update(options_.database, value);
    apply_update(document_, value);
    observer_.saved(value);
  }

  void cool_down() {
    host_.cool_down([this](const std::string& message) { observer_.warn(message); }, stop_);
  }

  // Not at every step: a sensor may take longer to read than a candidate to time.
  void watch_heat() {
    if (!next_look_.passed()) return;
    throttled_ = host_.throttled() || throttled_;
    cool_down();
    next_look_ = Deadline(0.25);
  }

  uint64_t seed_for(const Case& one) const {
    return options_.seed ^ std::stoull(hash_text(one.config_id), nullptr, 16);
  }

  CaseOptions case_options(const Case& one) {
    // The worker is stopped when the budget ends, so the last case must be done a little before.
    const double left = options_.budget.left();
    const double shared = left - std::min(0.1 * left, 1.0);
    CaseOptions options{.mode = options_.mode,
                        .seed = seed_for(one),
                        .deadline = Deadline(shared / static_cast<double>(total_ - done_)),
                        .source_hash = one.source_hash_on(workload_.device()),
                        .case_hash = one.case_hash,
                        .hints = hints_for(document_, workload_.device(), one.config_id)};
    // Only where defaults are compiled several at a time. A copy is no limit for a user's kernel,
    // and a stored winner must get its turn before it is replaced.
    options.default_first = one.op != nullptr && workload_.compilers() > 1 &&
                            options_.mode != Mode::kExhaustive &&
                            stored("entries", one.config_id).is_null();
    options.on_step = [this, &one, checkpoint = Deadline(kCheckpointSeconds)](double done) mutable {
      observer_.progress(one.config_id, static_cast<double>(done_) + 0.9 * done, total_);
      watch_heat();
      if (!checkpoint.passed()) return;
      save({workload_.device(), one.config_id, {}, progress_});
      checkpoint = Deadline(kCheckpointSeconds);
    };
    options.on_rejection = [this, &one, shown = std::map<Fault, size_t>()](
                               const LaunchConfig& config, const Trial& trial) mutable {
      // A compiler's log is long, and much the same for every candidate.
      if (++shown[trial.fault] > (trial.fault == Fault::kBuild ? 1 : kRejectionsShown)) return;
      observer_.warn(
          fmt::format("{}: rejected {}: {}", one.config_id, to_string(config), trial.reason()));
    };
    options.on_bad_clock = [this, &one](const Trial& trial) {
      observer_.warn(
          fmt::format("{}: {}; timing this case by the host clock", one.config_id, trial.reason()));
    };
    return options;
  }

  void announce(const std::vector<const Case*>& coming, CaseOptions& options) {
    if (coming.empty()) return;
    std::vector<std::string> specs(coming.size());
    std::ranges::transform(coming, specs.begin(), &Case::spec);
    workload_.expect(specs);
    options.lend_compilers = [this, next = coming.front()] {
      workload_.compile_ahead(next->spec, hints_for(document_, workload_.device(), next->config_id),
                              seed_for(*next));
    };
  }

  void tune(const Case& one, const std::vector<const Case*>& coming, CaseOutcome& outcome) {
    observer_.progress(one.config_id, static_cast<double>(done_), total_);
    cool_down();
    throttled_ = host_.throttled();
    in_hand_ = one.config_id;
    const bool afresh = options_.force && outcome.state == CaseState::kNotReached;
    progress_ = afresh ? SearchProgress{} : progress_from(stored("searches", one.config_id));
    CaseOptions options = case_options(one);
    CaseResult result;
    try {
      workload_.open(one.spec);
      announce(coming, options);
      result = tune_case(workload_, options, progress_);
    } catch (const Error& error) {
      if (error.code() == StatusCode::kIoError) throw;
      outcome.state = CaseState::kNoneRan;
      if (error.code() == StatusCode::kOutOfMemory) outcome.state = CaseState::kTooLarge;
      if (error.code() == StatusCode::kWrongOutput) outcome.state = CaseState::kOnlyWrong;
      outcome.reason = error.what();
      outcome.entry.reset();
      return;
    }
    if (result.entry) {
      result.entry->cores = format_cores(host_.cores());
      result.entry->throttled = host_.throttled() || throttled_;
    }
    keep(one, result, outcome);
  }

  void keep(const Case& one, const CaseResult& result, CaseOutcome& outcome) {
    outcome.entry = result.entry;
    Update update{workload_.device(), one.config_id, result.entry, {}, options_.force};
    const std::optional<LaunchConfig> old = config_from(stored("entries", one.config_id));
    const bool old_failed = old && progress_.rejected.contains(to_string(*old));
    update.erase = old_failed && !result.entry && result.saw_bad_output;
    if (result.entry) {
      outcome.state = CaseState::kTuned;
      if (!result.entry->finished) update.progress = progress_;
      // A rough answer replaces a finished one only if that no longer works.
      update.force = old_failed || (options_.force && result.entry->finished);
    } else {
      outcome.state = result.saw_bad_output ? CaseState::kOnlyWrong : CaseState::kNoneRan;
      outcome.reason =
          progress_.rejected.empty()
              ? "it has no legal candidate"
              : fmt::format("all {} candidates tried failed, such as {}: {}",
                            progress_.rejected.size(), progress_.rejected.begin()->first,
                            split(progress_.rejected.begin()->second, "\n").front());
    }
    // With no entry this only clears a checkpoint, so that the next run tries everything again.
    if (result.entry || update.erase || !stored("searches", one.config_id).is_null()) save(update);
    if (!options_.record_dir.empty() && !result.landscape.candidates.empty()) {
      replace_file(landscape_file(options_.record_dir, one.config_id),
                   format_landscape(result.landscape));
    }
  }

  const SuiteOptions& options_;
  std::function<bool()> stop_;
  Host host_;
  RemoteWorkload workload_;
  TuneObserver& observer_;
  Json document_;
  std::string in_hand_;
  SearchProgress progress_;
  bool throttled_ = false;
  Deadline next_look_{0};
  size_t done_ = 0;
  size_t total_ = 0;
};

}  // namespace

std::string landscape_file(const std::string& dir, const std::string& config_id) {
  constexpr size_t kLongestName = 200;
  if (config_id.size() <= kLongestName) return fmt::format("{}/{}.csv", dir, config_id);
  return fmt::format("{}/{}_{}.csv", dir, config_id.substr(0, kLongestName), hash_text(config_id));
}

std::vector<CaseOutcome> tune_suite(const std::vector<Case>& cases, const SuiteOptions& options,
                                    const SiteOptions& site, TuneObserver& observer) {
  return SuiteTuner(options, site, observer).run(cases);
}

}  // namespace lwstune::internal
