#include "tuner/suite/family_search.h"

#include <cmath>

#include "tuner/family/choose_builds.h"

namespace lwstune::internal::inline tuner {
namespace {

// With no more settings, each size's own search soon builds them all.
constexpr size_t kFewSettings = 16;
constexpr size_t kFewSettingsForACompiler = 8;
constexpr size_t kLeadsForASize = 3;
// All of a family's searches are saved at once, so less often than one.
constexpr double kFamilyCheckpointSeconds = 10;
constexpr double kRestForACheckpoint = 30;
// Of the family's part of the progress bar; the rest is for the last turns.
constexpr double kSearchShareOfBar = 0.8;

class LiveFamily final : public FamilyWorkload, DrawnSizes {
 public:
  LiveFamily(const TuneRun& run, const FamilyCases& cases, const OnFamilyProgress& on_progress)
      : run_(run), cases_(cases), on_progress_(on_progress) {
    for (const FamilyCase& one : cases) {
      members_.push_back({.sizes = one.one->sizes,
                          .hints = one.start.hints,
                          .weight = one.one->weight,
                          .is_drawn = one.outcome == nullptr});
      for (const EarlierSearch& search : one.start.earlier) {
        for (const EarlierTrial& trial :
             std::span(search).first(std::min(search.size(), kLeadsForASize)))
          members_.back().leads.push_back(setting_of(trial.config));
      }
      note_winner(members_.size() - 1);
    }
  }

  std::vector<FamilyMember> search(const Deadline& deadline) {
    for (size_t i = 0; i < cases_.size(); ++i) {
      if (!members_[i].is_drawn)
        members_[i].search =
            search_to_continue(run_.database, *cases_[i].one, cases_[i].force, true);
    }
    with_shared_builds(CompileAhead::Sharing::kWhileCompiling,
                       [&] { tune_family(*this, options_by(deadline), members_); });
    std::erase_if(members_, [](const FamilyMember& one) { return !one.is_drawn; });
    return std::move(members_);
  }

  std::optional<Error> choose(std::vector<FamilyMember> drawn, const Deadline& deadline) {
    for (size_t i = 0; i < cases_.size(); ++i)
      members_[i].search = run_.database.current_search(*cases_[i].one);
    std::ranges::move(drawn, std::back_inserter(members_));
    const Case& family = *cases_.front().one;
    const int64_t most = run_.options.max_builds;
    const BuildChoice choice{
        .family = family,
        .max_builds = static_cast<size_t>(most),
        .limits = run_.workload.worker().limits(),
        .drawn = this,
        .on_kept = [&](size_t member) { run_.database.note_max_builds(*cases_[member].one, most); },
        .on_selector =
            [&](std::optional<Selector> selector) {
              if (selector) selector->max_builds = most;
              run_.database.save_selector(family, std::move(selector));
            },
        .warn = [this](const std::string& message) { warn(message); }};
    // Programs for one size each would pile up.
    const bool is_shared = family.rules()->builds(choice.limits).key.empty();
    std::optional<Error> failure;
    with_shared_builds(
        is_shared ? CompileAhead::Sharing::kBuilt : CompileAhead::Sharing::kNone,
        [&] { failure = choose_builds(*this, options_by(deadline), choice, members_); });
    // An earlier one has not been checked at that size.
    if (failure && failure->code() == StatusCode::kWrongOutput) choice.on_selector(std::nullopt);
    return failure;
  }

 private:
  FamilyOptions options_by(const Deadline& deadline) const {
    return {run_.options.mode, cases_.front().start.seed, deadline};
  }

  void with_shared_builds(CompileAhead::Sharing sharing, const std::function<void()>& work) {
    run_.workload.share_builds(sharing);
    try {
      work();
    } catch (const Stopped&) {
      save_searches();
      throw;
    }
    save_searches();
    run_.workload.share_builds(CompileAhead::Sharing::kNone);
  }

  void note_winner(size_t member) {
    const CaseOutcome* outcome = cases_[member].outcome;
    if (outcome == nullptr || !outcome->entry) return members_[member].winner.reset();
    members_[member].winner = outcome->entry->config;
    members_[member].is_finished = outcome->entry->finished;
    members_[member].is_restricted = outcome->entry->max_builds > 0;
  }

  Workload& open(size_t member) override {
    if (std::exchange(open_, std::nullopt) != member) run_.workload.open(cases_[member].one, {});
    open_ = member;
    return run_.workload;
  }

  Workload& open_drawn(const CasePtr& one) override {
    open_.reset();
    report(one->config_id);
    cool_down();
    run_.workload.open(one, {});
    return run_.workload;
  }

  void on_failure(const LaunchConfig& choice, Fault fault) override {
    run_.winners.note_rejection(*cases_.front().one, choice, fault);
  }

  void warn(const std::string& message) override {
    if (warned_.insert(message).second)
      run_.observer.warn(cases_.front().one->name + ": " + message);
  }

  CaseOptions options_for(size_t member) override {
    const FamilyCase& one = cases_[member];
    // What fails there is told of if the selector would have used it.
    if (one.outcome == nullptr) return {.mode = run_.options.mode};
    unsaved_.insert(member);
    return options_for_trials(run_, *one.one, rejections_, *one.outcome);
  }

  size_t compilers() const override { return run_.workload.background_compilers(); }
  void compile(const LaunchConfig& config) override { run_.workload.compile_shared(config); }
  std::optional<FinishedBuild> next_compiled(const Deadline& deadline) override {
    return run_.workload.next_shared(deadline);
  }
  void release(const LaunchConfig& config) override { run_.workload.release_shared(config); }

  void settle(size_t member, const SharedBuilds& builds, const Deadline& deadline) override {
    const FamilyCase& one = cases_[member];
    const bool is_restricted = builds.max_builds > 0;
    if (builds.is_last_turn && !is_restricted)
      run_.workload.share_builds(CompileAhead::Sharing::kBuilt);
    const StopAt stop_at =
        std::isfinite(deadline.left()) ? StopAt::kDeadline : StopAt::kConvergence;
    if (one.outcome == nullptr) {
      const CaseOptions options{.mode = Mode::kRapid,
                                .start = one.start,
                                .stop_at = stop_at,
                                .deadline = deadline,
                                .shared_builds = &builds};
      std::ignore = to_status([&] { tune_case(open(member), options, members_[member].search); });
      return;
    }
    const Stopwatch watch;
    unsaved_.erase(member);
    const bool is_open = open_ == member;
    if (!is_open) open_.reset();
    search_case(run_, one.one, {},
                {.start = one.start,
                 .stop_at = stop_at,
                 .deadline = deadline,
                 .force = is_restricted ? Force::kReplace : one.force,
                 .on_progress = [&](double) { report(one.one->config_id); },
                 .shared_builds = &builds,
                 .search = &members_[member].search,
                 .is_open = is_open},
                *one.outcome);
    one.outcome->seconds += watch.seconds();
    if (builds.is_last_turn) note_winner(member);
    if (!builds.is_last_turn || is_restricted) return;
    run_.observer.case_ended(*one.outcome);
    ++settled_;
  }

  void cool_down() const {
    run_.host.cool_down([this](const std::string& text) { run_.observer.warn(text); }, run_.stop);
  }

  void report(const std::string& config_id) const {
    const auto count =
        static_cast<double>(std::ranges::count(members_, false, &FamilyMember::is_drawn));
    on_progress_(config_id, kSearchShareOfBar * searched_ * count +
                                (1 - kSearchShareOfBar) * static_cast<double>(settled_));
  }

  void on_step(double done) override {
    searched_ = std::clamp(done, searched_, 1.0);
    report(cases_.front().one->name);
    cool_down();
    if (!next_checkpoint_.passed()) return;
    const Stopwatch watch;
    save_searches();
    next_checkpoint_ =
        Deadline(std::max(kFamilyCheckpointSeconds, kRestForACheckpoint * watch.seconds()));
  }

  void save_searches() {
    for (const size_t member : std::exchange(unsaved_, {})) {
      Update update = run_.database.update_for(*cases_[member].one);
      update.progress = members_[member].search;
      if (!update.progress->trials.empty()) run_.database.save(*cases_[member].one, update);
    }
  }

  const TuneRun& run_;
  const FamilyCases& cases_;
  const OnFamilyProgress& on_progress_;
  std::set<std::string> warned_;
  std::vector<FamilyMember> members_;
  RejectionCounts rejections_;  // a setting that fails at one size mostly fails at all
  std::optional<size_t> open_;
  std::set<size_t> unsaved_;
  double searched_ = 0;
  size_t settled_ = 0;
  Deadline next_checkpoint_{kFamilyCheckpointSeconds};
};

}  // namespace

std::vector<FamilyCases> families_among(const TuneRun& run, const FamilyCases& cases) {
  // Those check every candidate, or try every one.
  if (run.options.mode == Mode::kExhaustive ||
      !run.options.recordings.folders[RecordingFolders::kT4].empty())
    return {};
  std::map<std::string, size_t> sizes;
  for (const FamilyCase& one : cases) ++sizes[one.one->family_hash];
  const auto few = static_cast<double>(
      std::max(kFewSettings, kFewSettingsForACompiler * run.workload.background_compilers()));
  std::map<std::string, size_t> places;
  std::vector<FamilyCases> families;
  for (const FamilyCase& one : cases) {
    const Case& size = *one.one;
    if (size.rules() == nullptr || sizes[size.family_hash] < 2) continue;
    const BuildSummary builds = size.rules()->builds(run.workload.worker().limits());
    // A choice among the builds needs their times at every size.
    if (builds.settings <= few && run.options.max_builds == 0 && covers_of(size) == nullptr)
      continue;
    const auto [at, is_new] = places.emplace(size.family_hash + builds.key, families.size());
    if (is_new) families.emplace_back();
    families[at->second].push_back(one);
  }
  std::erase_if(families, [](const FamilyCases& family) { return family.size() < 2; });
  return families;
}

std::vector<FamilyMember> search_family(const TuneRun& run, const FamilyCases& cases,
                                        const Deadline& deadline,
                                        const OnFamilyProgress& on_progress) {
  return LiveFamily(run, cases, on_progress).search(deadline);
}

std::optional<Error> choose_family_builds(const TuneRun& run, const FamilyCases& cases,
                                          std::vector<FamilyMember> drawn, const Deadline& deadline,
                                          const OnFamilyProgress& on_progress) {
  return LiveFamily(run, cases, on_progress).choose(std::move(drawn), deadline);
}

}  // namespace lwstune::internal::inline tuner
