#include "tuner/suite/tune_suite.h"

#include <cmath>

#include "backends/device_version.h"
#include "base/text.h"
#include "runtime/database/cluster.h"
#include "runtime/database/store.h"
#include "tuner/family/choose_builds.h"
#include "tuner/suite/family_needs.h"

namespace lwstune::internal::inline tuner {
namespace {

// Cases with untried candidates get another turn if the last pass left this share of its time.
constexpr double kLeastShareForAnotherPass = 0.08;
// Of a case's part of the progress bar; the rest is for the race.
constexpr double kExplorationShareOfBar = 0.9;
constexpr double kSearchShareBeforeALateChoice = 0.5;
// Enough for its default alone.
constexpr double kLateAnswerSeconds = 0.02;

// Decides which cases need a search, and shares the budget among their turns.
class SuiteTuner {
 public:
  SuiteTuner(const std::vector<CasePtr>& cases, const SuiteOptions& options,
             const WorkerOptions& worker, Host& host, TuneObserver& observer)
      : cases_(cases),
        options_(options),
        host_(host),
        observer_(observer),
        workload_(worker, [this](const Case& one) { return start_of(one); }),
        database_(options.database, on_cluster(workload_.worker().device(), host.cluster()),
                  workload_.worker().limits(), format_cores(host.cores()), observer),
        winners_(database_, workload_, observer),
        run_{options, worker.stop, host, workload_, database_, winners_, observer},
        forces_(cases.size(), options.force) {
    note_device_version(database_.device(), device_version(workload_.worker().device()));
    observer.started(describe_run(workload_.worker(), host));
  }

  std::vector<CaseOutcome> run() {
    if (options_.force == Force::kNo) database_.adopt_unchanged(cases_);
    find_pending();
    try {
      // A mistake in any user's kernel ends the run before the database is touched.
      for (const std::vector<size_t>& kernel : kernels_) {
        if (covers_of(*cases_[kernel.front()]) != nullptr && is_to_be_chosen(kernel))
          workload_.validate_covers(*cases_[kernel.front()]);
      }
      for (const size_t i : pending_) workload_.validate(*cases_[i]);
      review_stored_winners();
      std::vector<CasePtr> one_of_each;
      one_of_each.reserve(kernels_.size());
      for (const std::vector<size_t>& kernel : kernels_)
        one_of_each.push_back(cases_[kernel.front()]);
      remove_outdated_selectors(run_, one_of_each);
      serve_kernels();
      search_pending(options_.budget, {});
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the search has saved itself
    }
    for (size_t i = 0; i < cases_.size(); ++i) winners_.drop_if_unstable(*cases_[i], outcomes_[i]);
    for (const std::vector<size_t>& kernel : kernels_)
      outcomes_[kernel.front()].family_summary = summarise_family(run_, members_of(kernel));
    settle_database(options_.database);
    for (size_t i = 0; i < cases_.size() && observer_.wants_answers(); ++i) {
      observer_.answered(*cases_[i], outcomes_[i], database_.current_entry(*cases_[i]),
                         database_.current_search(*cases_[i]));
    }
    return outcomes_;
  }

 private:
  bool has_budget() const { return std::isfinite(options_.budget.left()); }

  uint64_t seed_of(const Case& one) const {
    return options_.seed ^ std::stoull(hash_text(one.config_id), nullptr, 16);
  }
  SearchStart start_of(const Case& one) const {
    SearchStart start = database_.start_for(one);
    start.seed = seed_of(one);
    if (options_.force != Force::kNo) start.incumbent.reset();
    return start;
  }

  void find_pending() {
    for (const CasePtr& one : cases_) {
      CaseOutcome& outcome = outcomes_.emplace_back(CaseOutcome{one->config_id});
      outcome.entry = database_.current_entry(*one);
      if (outcome.entry && options_.force == Force::kNo) {
        const SearchProgress search = database_.current_search(*one);
        winners_.note_search(*one, search);
        if (is_done(*one, *outcome.entry, search)) outcome.state = CaseState::kKept;
      }
      if (outcome.state != CaseState::kKept) pending_.push_back(outcomes_.size() - 1);
    }
    // Under a budget, a case with no answer at all comes before one with a rough answer.
    std::ranges::stable_partition(pending_, [&](size_t i) { return !outcomes_[i].entry; });
  }

  bool is_done(const Case& one, const Entry& entry, const SearchProgress& search) const {
    if (entry.mode < options_.mode) return false;
    if (options_.has_had_enough && options_.has_had_enough(search)) return true;
    if (!entry.finished) return false;
    // Cores of one record need not be alike.
    if (host_.mixes_cores() && database_.device().backend == "cpu" && !entry.cores.empty() &&
        entry.cores != format_cores(host_.cores())) {
      return false;
    }
    // A budget takes a converged search further. A forced one that was cut short left the old entry
    // in place.
    if (database_.has_search(one) && !search.exhausted &&
        (search.converged ? has_budget() : search.mode == options_.mode))
      return false;
    return options_.recordings.has(one.config_id);
  }

  void review_stored_winners() {
    for (size_t i = 0; i < cases_.size(); ++i) {
      database_.renew(*cases_[i]);
      winners_.note_stored(*cases_[i], outcomes_[i]);
      if (options_.force != Force::kNo || winners_.passes_on_new_data(cases_[i], outcomes_[i]))
        continue;
      forces_[i] = Force::kReplace;
      add_to_pending(i);
    }
    add_cases_of_wrong_winners();
  }

  void add_to_pending(size_t i) {
    if (std::ranges::count(pending_, i) == 0) pending_.insert(pending_.begin(), i);
  }

  // A winner may have been stored before another size showed its setting to be wrong.
  void add_cases_of_wrong_winners() {
    for (size_t i = 0; i < cases_.size(); ++i) {
      const double seconds = options_.budget.left() / static_cast<double>(2 * cases_.size());
      if (winners_.drop_if_wrong(cases_[i], outcomes_[i], seconds)) add_to_pending(i);
    }
  }

  FamilyCases members_of(const std::vector<size_t>& places) {
    FamilyCases members;
    members.reserve(places.size());
    for (const size_t i : places) {
      members.push_back({cases_[i], {{}, seed_of(*cases_[i])}, forces_[i], &outcomes_[i]});
    }
    return members;
  }

  std::vector<size_t> pending_among(const std::vector<size_t>& kernel) const {
    std::vector<size_t> own;
    std::ranges::copy_if(pending_, std::back_inserter(own), [&](size_t i) {
      return cases_[i]->family_hash == cases_[kernel.front()]->family_hash;
    });
    return own;
  }

  // Whether this run makes its selector, or chooses its builds.
  bool is_to_be_chosen(const std::vector<size_t>& kernel) {
    return (options_.max_builds > 0 || covers_of(*cases_[kernel.front()]) != nullptr) &&
           (!pending_among(kernel).empty() || needs_choice(run_, members_of(kernel)));
  }

  // Such kernels come first, each with the share of the budget that its cases would get.
  void serve_kernels() {
    std::vector<std::vector<size_t>> kernels;
    std::ranges::copy_if(kernels_, std::back_inserter(kernels),
                         [this](auto& one) { return is_to_be_chosen(one); });
    size_t waiting = pending_.size();
    for (const std::vector<size_t>& kernel : kernels)
      waiting += kernel.size() - pending_among(kernel).size();
    for (const std::vector<size_t>& kernel : kernels) {
      const double share = static_cast<double>(kernel.size()) / static_cast<double>(waiting);
      waiting -= kernel.size();
      std::vector<size_t> others = std::exchange(pending_, pending_among(kernel));
      std::erase_if(others, [&](size_t i) { return std::ranges::count(pending_, i) > 0; });
      serve_kernel(kernel, Deadline(share * usable_seconds(options_.budget.left())));
      pending_ = std::move(others);
      add_cases_of_wrong_winners();
    }
  }

  void serve_kernel(const std::vector<size_t>& kernel, const Deadline& deadline) {
    const bool is_covered = covers_of(*cases_[kernel.front()]) != nullptr;
    double share = search_share(is_covered, options_.max_builds);
    // The last run may have had too little time left for the selector.
    if (std::ranges::all_of(kernel, [&](size_t i) { return outcomes_[i].entry.has_value(); }) &&
        options_.force == Force::kNo && needs_choice(run_, members_of(kernel)))
      share *= kSearchShareBeforeALateChoice;
    FamilyCases drawn;
    for (const CasePtr& one : sizes_to_visit(run_, members_of(kernel), pending_.size()))
      drawn.push_back({one, start_of(*one)});
    std::vector<FamilyMember> visited = search_pending(Deadline(share * deadline.left()), drawn);
    answer_the_rest(kernel, deadline);
    if (std::ranges::none_of(kernel, [&](size_t i) { return outcomes_[i].entry.has_value(); }))
      return;
    const std::optional<Error> failure = choose_family_builds(
        run_, members_of(kernel), std::move(visited), deadline,
        [&](const std::string& config_id, double) {
          const size_t total = std::max<size_t>(1, total_);
          observer_.progress(config_id, kExplorationShareOfBar * static_cast<double>(total), total);
        });
    if (!failure) return;
    outcomes_[kernel.front()].selector_failure = {
        failure->code(),
        fmt::format("{}: no selector was made: {}", cases_[kernel.front()]->name, failure->what())};
  }

  // Slow builds may have used up the search's share. A listed size comes before a selector.
  void answer_the_rest(const std::vector<size_t>& kernel, const Deadline& deadline) {
    for (const size_t i : kernel) {
      if (!outcomes_[i].entry && outcomes_[i].state == CaseState::kNotReached && !deadline.passed())
        give_turns({i}, StopAt::kSpeedBound, Deadline(kLateAnswerSeconds));
    }
  }

  // Returns what was learned at the `drawn` sizes.
  std::vector<FamilyMember> search_pending(const Deadline& deadline, const FamilyCases& drawn) {
    FamilyCases all = members_of(pending_);
    all.insert(all.end(), drawn.begin(), drawn.end());
    std::vector<FamilyMember> visited;
    size_t waiting = all.size();
    for (FamilyCases& family : families_among(run_, all)) {
      // Each gets the share of the time that its cases would.
      const double share = static_cast<double>(family.size()) / static_cast<double>(waiting);
      waiting -= family.size();
      for (FamilyCase& one : family) one.start = start_of(*one.one);
      const auto on_progress = [&](const std::string& config_id, double done) {
        observer_.progress(config_id, static_cast<double>(done_) + done,
                           std::max<size_t>(1, done_ + pending_.size()));
      };
      std::ranges::move(
          search_family(run_, family, Deadline(share * usable_seconds(deadline.left())),
                        on_progress),
          std::back_inserter(visited));
      total_ = done_ += std::erase_if(pending_, [&](size_t i) {
        return std::ranges::count(family, cases_[i], &FamilyCase::one) > 0;
      });
    }
    add_cases_of_wrong_winners();
    tune_one_by_one(deadline);
    return visited;
  }

  int64_t evaluated() const {
    int64_t sum = 0;
    for (const CaseOutcome& outcome : outcomes_)
      sum += outcome.entry ? outcome.entry->evaluated : 0;
    return sum;
  }

  // Time that some cases did not need goes to those with candidates left: first to those that have
  // not converged, and at last also to those that are at their speed bound.
  void tune_one_by_one(const Deadline& deadline) {
    StopAt stop_at = has_budget() ? StopAt::kSpeedBound : StopAt::kConvergence;
    bool is_later_pass = false;
    for (double enough = 0; !pending_.empty() && deadline.left() > enough;) {
      if (has_budget()) enough = kLeastShareForAnotherPass * deadline.left();
      std::vector<size_t> turns = pending_;
      if (std::exchange(is_later_pass, true))
        std::erase_if(turns,
                      [&](size_t i) { return outcomes_[i].entry && outcomes_[i].entry->finished; });
      if (turns.empty() || (has_budget() && pending_.size() == 1)) stop_at = StopAt::kDeadline;
      const int64_t before = evaluated();
      const bool is_for_all = turns.empty() || turns.size() == pending_.size();
      give_turns(turns.empty() ? pending_ : turns, stop_at, deadline);
      // What is left takes longer to build than the budget allows.
      const bool is_stuck = is_for_all && stop_at == StopAt::kDeadline && evaluated() == before;
      std::erase_if(pending_, [&](size_t i) {
        return is_stuck || outcomes_[i].state != CaseState::kTuned || !outcomes_[i].can_go_on ||
               !has_budget();
      });
      add_cases_of_wrong_winners();
    }
  }

  void give_turns(const std::vector<size_t>& turns, StopAt stop_at, const Deadline& deadline) {
    total_ += turns.size();
    std::vector<CasePtr> queue;
    queue.reserve(turns.size());
    for (const size_t i : turns) queue.push_back(cases_[i]);
    for (size_t turn = 0; turn < turns.size() && !deadline.passed(); ++turn) {
      const CasePtr& one = queue[turn];
      CaseOutcome& outcome = outcomes_[turns[turn]];
      // A turn that is mostly spent on opening the case gains little, so then fewer cases get one.
      const double usable = usable_seconds(deadline.left());
      const double share =
          std::max(usable / static_cast<double>(turns.size() - turn), outcome.seconds);
      if (outcome.seconds > 0 && turn > 0 && share > usable) break;
      const auto on_progress = [&](double done) {
        observer_.progress(one->config_id,
                           static_cast<double>(done_) + kExplorationShareOfBar * done, total_);
      };
      const Stopwatch watch;
      search_case(run_, one, std::span(queue).subspan(turn + 1),
                  {start_of(*one), stop_at, Deadline(std::min(share, usable)), forces_[turns[turn]],
                   on_progress},
                  outcome);
      outcome.seconds = watch.seconds();
      observer_.case_ended(outcome);
      ++done_;
    }
  }

  const std::vector<CasePtr>& cases_;
  const SuiteOptions& options_;
  Host& host_;
  TuneObserver& observer_;
  CompileAhead workload_;
  SuiteDatabase database_;
  StoredWinners winners_;
  TuneRun run_;
  std::vector<std::vector<size_t>> kernels_ = kernels_among(cases_);
  // By case.
  std::vector<Force> forces_;
  std::vector<CaseOutcome> outcomes_;
  std::vector<size_t> pending_;
  size_t done_ = 0;  // turns
  size_t total_ = 0;
};

}  // namespace

void TuneObserver::displaced(const std::string& config_id, const Entry& entry) {
  warn(fmt::format(
      "{}: displaced the winner of another source or case ({}). It stays in the database, for "
      "lookups with its source's hash; if it is another kernel, give one of them a 'name'",
      config_id, to_string(entry.config)));
}

std::vector<CaseOutcome> tune_suite(const std::vector<CasePtr>& cases, const SuiteOptions& options,
                                    const WorkerOptions& worker, Host& host,
                                    TuneObserver& observer) {
  WorkerOptions warning = worker;
  warning.warn = [&](const Diagnostic& one) { observer.warn_of(one); };
  return SuiteTuner(cases, options, warning, host, observer).run();
}

}  // namespace lwstune::internal::inline tuner
