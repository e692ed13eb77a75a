#include "tuner/simulate/simulate_family.h"

#include <algorithm>
#include <deque>

#include "runtime/database/store.h"
#include "spec/kernel/parse_context.h"
#include "tuner/family/choose_builds.h"
#include "tuner/simulate/recorded_sizes.h"
#include "tuner/suite/suite_database.h"

namespace lwstune::internal::inline tuner {
namespace {

// One size, on a host whose builds serve every size.
class SizeReplay final : public Workload {
 public:
  SizeReplay(const IndexedLandscape& index, SimulatedHost& host, std::set<LaunchConfig>& built)
      : index_(index), host_(host), built_(built) {}

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }
  SpacePtr space() override { return index_.space(); }
  LaunchConfig default_candidate() override { return index_.default_candidate(); }
  size_t compilers() const override { return 1; }

  Trial build(const LaunchConfig& config) override {
    if (built_.insert(setting_of(config)).second) host_.spend(index_.build_seconds(config));
    return {};
  }

  Trial time(const LaunchConfig& config, int launches, Clock /*clock*/) override {
    build(config);
    Trial trial = index_.trial_of(config);
    host_.spend(trial.ns * launches / 1e9);
    return trial;
  }

  Trial check(const LaunchConfig& config) override { return time(config, 1, Clock::kDevice); }

 private:
  const IndexedLandscape& index_;
  SimulatedHost& host_;
  std::set<LaunchConfig>& built_;
};

class FamilyReplay final : public FamilyWorkload {
 public:
  FamilyReplay(const std::deque<IndexedLandscape>& indexes, const std::vector<CasePtr>& cases,
               const SimulationOptions& options, uint64_t seed)
      : indexes_(indexes),
        family_(*cases.front()),
        mode_(options.mode),
        seed_(seed),
        host_(options.compilers, options.budget_seconds),
        deadline_(usable_seconds(options.budget_seconds)),
        entries_(cases.size()) {
    for (const CasePtr& one : cases)
      members_.push_back({.sizes = one->sizes, .weight = one->weight});
  }

  void run(size_t max_builds) {
    const BuildChoice choice{
        .family = family_,
        .max_builds = max_builds,
        .limits = ReadOptions().limits(),
        .on_kept =
            [&](size_t member) { entries_[member].max_builds = static_cast<int64_t>(max_builds); },
        .on_selector = [this](std::optional<Selector> made) { selector_ = std::move(made); }};
    try {
      // As `tune` does, to find the suite's mistakes before it searches.
      Workload& first = open(0);
      first.build(first.default_candidate());
      // No size can be drawn, so a selector needs no time of its own.
      tune_family(*this,
                  {mode_, seed_, Deadline(search_share(false, max_builds) * deadline_.left())},
                  members_);
      if (max_builds == 0 && covers_of(family_) == nullptr) return;
      if (const std::optional<Error> failure =
              choose_builds(*this, {mode_, seed_, deadline_}, choice, members_))
        throw Error(*failure);
      if (selector_) selector_->max_builds = static_cast<int64_t>(max_builds);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the winners so far stand
    }
  }

  const std::vector<Entry>& entries() const { return entries_; }
  const std::optional<Selector>& selector() const { return selector_; }
  const std::vector<FamilyMember>& members() const { return members_; }
  double seconds() const { return host_.seconds(); }
  size_t builds() const { return built_.size() + released_; }

 private:
  Workload& open(size_t member) override {
    open_ = member;
    return replay_.emplace(indexes_[member], host_, built_);
  }

  CaseOptions options_for(size_t /*member*/) override { return {.mode = mode_}; }
  size_t compilers() const override { return host_.compilers() > 1 ? host_.compilers() : 0; }

  void compile(const LaunchConfig& config) override {
    const double seconds = indexes_[open_].build_seconds(config);
    if (compilers() > 0) return host_.queue_build(setting_of(config), seconds);
    host_.spend(seconds);
    just_built_ = FinishedBuild{setting_of(config), {}, seconds};
  }

  std::optional<FinishedBuild> next_compiled(const Deadline& deadline) override {
    std::optional<FinishedBuild> build = std::exchange(just_built_, std::nullopt);
    if (!build) build = host_.next_build(deadline);
    if (build) built_.insert(build->config);
    return build;
  }

  void release(const LaunchConfig& config) override {
    released_ += built_.erase(setting_of(config));
  }

  void settle(size_t member, const SharedBuilds& builds, const Deadline& deadline) override {
    CaseOptions options = options_for(member);
    options.start.seed = seed_;
    options.stop_at = std::isfinite(deadline.left()) ? StopAt::kDeadline : StopAt::kConvergence;
    options.deadline = deadline;
    options.shared_builds = &builds;
    const CaseResult result = tune_case(open(member), options, members_[member].search);
    if (!result.entry) return;
    entries_[member] = *result.entry;
    members_[member].winner = result.entry->config;
    members_[member].is_finished = result.entry->finished;
  }

  const std::deque<IndexedLandscape>& indexes_;
  const Case& family_;
  Mode mode_;
  uint64_t seed_;
  SimulatedHost host_;
  Deadline deadline_;           // after the host, whose clock it reads
  std::vector<Entry> entries_;  // of those that have a winner
  std::optional<Selector> selector_;
  std::vector<FamilyMember> members_;
  std::set<LaunchConfig> built_;
  std::optional<FinishedBuild> just_built_;
  size_t released_ = 0;
  size_t open_ = 0;
  std::optional<SizeReplay> replay_;
};

double share_of_optimum(const IndexedLandscape& index, const std::optional<LaunchConfig>& config) {
  const std::optional<Point> point = config ? index.space()->point_of(*config) : std::nullopt;
  if (!config || !point || !index.space()->contains(*point)) return 0;
  return index.best_ms(index.distinct_rows()) / index.best_ms({index.row_of(*config)});
}

void judge_selector(const std::optional<Selector>& selector, const Case& family,
                    const RecordedSizes& recorded, FamilySimulation& run) {
  std::optional<LoadedSelector> loaded;
  if (selector) loaded.emplace(*selector, family.rules()->family());
  std::vector<double> shares;
  std::vector<double> default_shares;
  KernelLaunch launch;
  for (const auto& [sizes, index] : recorded.untuned()) {
    const std::optional<size_t> place = loaded ? loaded->choose(sizes, launch) : std::nullopt;
    double share =
        place ? share_of_optimum(index, loaded->formulas()[*place].candidate_at(sizes)) : 0;
    if (share == 0) ++(place ? run.failures : run.misses);
    // The default itself may have failed.
    const std::vector<size_t>& rows = index.distinct_rows();
    const size_t first = *std::ranges::find_if(
        rows, [&](size_t row) { return index.landscape().times_ms[row].has_value(); });
    default_shares.push_back(index.best_ms(rows) / index.best_ms({first}));
    shares.push_back(share > 0 ? share : default_shares.back());
  }
  run.selected = quality_of(std::move(shares), default_shares);
}

FamilySimulation result_of(const FamilyReplay& replay, const RecordedSizes& recorded,
                           const Case& family) {
  FamilySimulation run{1, 1, replay.seconds(), static_cast<double>(replay.builds())};
  const double root = 1 / static_cast<double>(replay.members().size());
  std::set<LaunchConfig> in_use;
  for (size_t i = 0; i < replay.members().size(); ++i) {
    const IndexedLandscape& index = recorded.tuned()[i];
    const std::optional<LaunchConfig>& winner = replay.members()[i].winner;
    run.of_optimum *= std::pow(share_of_optimum(index, winner), root);
    run.default_of_optimum *= std::pow(share_of_optimum(index, index.default_candidate()), root);
    if (winner) in_use.insert(build_of(*winner));
  }
  run.builds_in_use = static_cast<double>(in_use.size());
  judge_selector(replay.selector(), family, recorded, run);
  return run;
}

}  // namespace

FamilySimulation simulate_family(const Landscape& landscape, const std::vector<CasePtr>& cases,
                                 const SimulationOptions& options, size_t max_builds) {
  const RecordedSizes recorded(landscape, cases);
  std::vector<FamilySimulation> runs(options.seeds);
  std::vector<std::optional<Error>> failures(options.seeds);
  FamilySimulation mean;
  for_each_seed(options, [&](uint64_t seed) {
    failures[seed] = failure_of([&] {
      FamilyReplay replay(recorded.tuned(), cases, options, seed);
      replay.run(max_builds);
      runs[seed] = result_of(replay, recorded, *cases.front());
      if (seed > 0) return;
      mean.selector = replay.selector();
      for (size_t i = 0; i < cases.size(); ++i) {
        const FamilyMember& member = replay.members()[i];
        mean.updates.push_back(
            {.config_id = cases[i]->config_id, .progress = member.search, .force = true});
        if (member.winner) mean.updates.back().entry = replay.entries()[i];
      }
    });
  });
  for (const std::optional<Error>& failure : failures) {
    if (failure) throw Error(*failure);
  }
  const auto mean_of = [&](auto figure) {
    double sum = 0;
    for (const FamilySimulation& run : runs) sum += std::invoke(figure, run);
    return sum / static_cast<double>(runs.size());
  };
  using Run = FamilySimulation;
  for (const auto figure : {&Run::of_optimum, &Run::default_of_optimum, &Run::seconds, &Run::builds,
                            &Run::builds_in_use, &Run::misses, &Run::failures})
    mean.*figure = mean_of(figure);
  mean.selected.sizes = runs.front().selected.sizes;
  for (const auto figure :
       {&SelectorQuality::share, &SelectorQuality::low_share, &SelectorQuality::default_share})
    mean.selected.*figure = mean_of([&](const Run& run) { return run.selected.*figure; });
  return mean;
}

void store_simulation(const std::string& path, const FamilySimulation& simulation,
                      const std::vector<CasePtr>& cases, const RecordedCase& about) {
  // No real device may take these for its own.
  const DeviceId device{"opencl", about.device.empty() ? "recording" : about.device, "simulated",
                        "none", static_cast<int64_t>(about.compute_units)};
  const Case& family = *cases.front();
  const Json described = family.rules()->family();
  rewrite_database(path, [&](Json& document) {
    for (size_t i = 0; i < cases.size(); ++i) {
      Update update = simulation.updates[i];
      update.device = device;
      update.origin = {cases[i]->source_hash(device.backend), cases[i]->case_hash};
      if (update.progress) update.progress->origin = update.origin;
      if (update.entry) {
        update.entry->origin = update.origin;
        describe(*cases[i], ReadOptions().limits(), *update.entry);
      }
      apply_update(document, to_json_with_family(update, described));
    }
    if (std::optional<Selector> selector = simulation.selector) {
      describe(family, {family.source_hash(device.backend)}, *selector);
      apply_update(document, selector_update(device, described, to_json(*selector)));
    }
  });
}

}  // namespace lwstune::internal::inline tuner
