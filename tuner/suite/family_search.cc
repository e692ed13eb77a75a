#include "tuner/suite/family_search.h"

#include <cmath>

#include "tuner/family/tune_family.h"

namespace lwstune::internal::inline tuner {
namespace {

// With no more settings, each size's own search soon builds them all.
constexpr size_t kFewSettings = 16;
constexpr size_t kFewSettingsForACompiler = 8;
// All of a family's searches are saved at once, so less often than one.
constexpr double kFamilyCheckpointSeconds = 10;
constexpr double kRestForACheckpoint = 30;
// Of the family's part of the progress bar; the rest is for the last turns.
constexpr double kSearchShareOfBar = 0.8;

using OnProgress = std::function<void(const std::string&, double)>;

class LiveFamily final : public FamilyWorkload {
 public:
  LiveFamily(const TuneRun& run, const std::vector<FamilyCase>& cases,
             const OnProgress& on_progress)
      : run_(run), cases_(cases), on_progress_(on_progress) {
    for (const FamilyCase& one : cases) {
      FamilyMember& member = members_.emplace_back(FamilyMember{
          one.one->sizes, search_to_continue(run.database, *one.one, one.force, true)});
      member.hints = one.start.hints;
      if (one.outcome->entry) member.winner = one.outcome->entry->config;
    }
  }

  void run(const Deadline& deadline) {
    run_.workload.share_builds(CompileAhead::Sharing::kWhileCompiling);
    try {
      tune_family(*this, {run_.options.mode, cases_.front().start.seed, deadline}, members_);
    } catch (const Stopped&) {
      save_searches();
      throw;
    }
    save_searches();
    run_.workload.share_builds(CompileAhead::Sharing::kNone);
  }

 private:
  Workload& open(size_t member) override {
    if (std::exchange(open_, std::nullopt) != member) run_.workload.open(cases_[member].one, {});
    open_ = member;
    return run_.workload;
  }

  CaseOptions options_for(size_t member) override {
    unsaved_.insert(member);
    return options_for_trials(run_, *cases_[member].one, rejections_, *cases_[member].outcome);
  }

  size_t compilers() const override { return run_.workload.background_compilers(); }
  void compile(const LaunchConfig& config) override { run_.workload.compile_shared(config); }
  std::optional<FinishedBuild> next_compiled(const Deadline& deadline) override {
    return run_.workload.next_shared(deadline);
  }
  void release(const LaunchConfig& config) override { run_.workload.release_shared(config); }

  void settle(size_t member, const SharedBuilds& builds, const Deadline& deadline) override {
    const FamilyCase& one = cases_[member];
    if (builds.is_last_turn) run_.workload.share_builds(CompileAhead::Sharing::kBuilt);
    const Stopwatch watch;
    unsaved_.erase(member);
    const bool is_open = open_ == member;
    if (!is_open) open_.reset();
    search_case(
        run_, one.one, {},
        {.start = one.start,
         .stop_at = std::isfinite(deadline.left()) ? StopAt::kDeadline : StopAt::kConvergence,
         .deadline = deadline,
         .force = one.force,
         .on_progress = [&](double) { report(one.one->config_id); },
         .shared_builds = &builds,
         .search = &members_[member].search,
         .is_open = is_open},
        *one.outcome);
    one.outcome->seconds += watch.seconds();
    if (!builds.is_last_turn) return;
    run_.observer.case_ended(*one.outcome);
    ++settled_;
  }

  void report(const std::string& config_id) const {
    const auto count = static_cast<double>(cases_.size());
    on_progress_(config_id, kSearchShareOfBar * searched_ * count +
                                (1 - kSearchShareOfBar) * static_cast<double>(settled_));
  }

  void on_step(double done) override {
    searched_ = std::clamp(done, searched_, 1.0);
    report(cases_.front().one->name);
    run_.host.cool_down([this](const std::string& text) { run_.observer.warn(text); }, run_.stop);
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
  const std::vector<FamilyCase>& cases_;
  const OnProgress& on_progress_;
  std::vector<FamilyMember> members_;
  RejectionCounts rejections_;  // a setting that fails at one size mostly fails at all
  std::optional<size_t> open_;
  std::set<size_t> unsaved_;
  double searched_ = 0;
  size_t settled_ = 0;
  Deadline next_checkpoint_{kFamilyCheckpointSeconds};
};

}  // namespace

std::vector<std::vector<size_t>> families_among(const TuneRun& run,
                                                const std::vector<CasePtr>& cases,
                                                const std::vector<size_t>& pending) {
  // Those check every candidate, or try every one.
  if (run.options.mode == Mode::kExhaustive ||
      !run.options.recordings.folders[RecordingFolders::kT4].empty())
    return {};
  std::map<std::string, std::vector<size_t>> by_family;
  for (const size_t i : pending) by_family[cases[i]->family_hash].push_back(i);
  const auto few = static_cast<double>(
      std::max(kFewSettings, kFewSettingsForACompiler * run.workload.background_compilers()));
  std::map<std::string, std::vector<size_t>> by_builds;
  for (const auto& [family, members] : by_family) {
    for (size_t at = 0; at < members.size() && members.size() > 1; ++at) {
      const BuildSummary builds =
          cases[members[at]]->rules()->builds(run.workload.worker().limits());
      if (builds.settings > few) by_builds[family + builds.key].push_back(members[at]);
    }
  }
  std::vector<std::vector<size_t>> families;
  for (auto& [key, members] : by_builds) {
    if (members.size() > 1) families.push_back(std::move(members));
  }
  std::ranges::sort(families);
  return families;
}

void search_family(const TuneRun& run, const std::vector<FamilyCase>& cases,
                   const Deadline& deadline, const OnProgress& on_progress) {
  LiveFamily(run, cases, on_progress).run(deadline);
}

}  // namespace lwstune::internal::inline tuner
