#include "tuner/simulate/simulate_family.h"

#include <algorithm>
#include <deque>

#include "tuner/family/tune_family.h"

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
  FamilyReplay(const std::deque<IndexedLandscape>& indexes, const std::vector<Params>& sizes,
               const SimulationOptions& options, uint64_t seed)
      : indexes_(indexes),
        mode_(options.mode),
        seed_(seed),
        host_(options.compilers, options.budget_seconds),
        deadline_(usable_seconds(options.budget_seconds)) {
    for (const Params& one : sizes) members_.push_back({one});
  }

  void run() {
    try {
      // As `tune` does, to find the suite's mistakes before it searches.
      Workload& first = open(0);
      first.build(first.default_candidate());
      tune_family(*this, {mode_, seed_, deadline_}, members_);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the winners so far stand
    }
  }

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
    if (result.entry) members_[member].winner = result.entry->config;
  }

  const std::deque<IndexedLandscape>& indexes_;
  Mode mode_;
  uint64_t seed_;
  SimulatedHost host_;
  Deadline deadline_;  // after the host, whose clock it reads
  std::vector<FamilyMember> members_;
  std::set<LaunchConfig> built_;
  std::optional<FinishedBuild> just_built_;
  size_t released_ = 0;
  size_t open_ = 0;
  std::optional<SizeReplay> replay_;
};

double share_of_optimum(const IndexedLandscape& index, const std::optional<LaunchConfig>& config) {
  return config ? index.best_ms(index.distinct_rows()) / index.best_ms({index.row_of(*config)}) : 0;
}

}  // namespace

FamilySimulation simulate_family(const Landscape& landscape, const std::vector<Params>& sizes,
                                 const SimulationOptions& options) {
  const std::vector<Landscape> parts = split_by_size(landscape, sizes);
  const std::deque<IndexedLandscape> indexes(parts.begin(), parts.end());
  const double root = 1 / static_cast<double>(sizes.size());
  std::vector<FamilySimulation> runs(options.seeds);
  for_each_seed(options, [&](uint64_t seed) {
    FamilyReplay replay(indexes, sizes, options, seed);
    replay.run();
    runs[seed] = {1, 1, replay.seconds(), static_cast<double>(replay.builds())};
    for (size_t i = 0; i < sizes.size(); ++i)
      runs[seed].of_optimum *=
          std::pow(share_of_optimum(indexes[i], replay.members()[i].winner), root);
  });

  FamilySimulation mean{.default_of_optimum = 1};
  for (const IndexedLandscape& index : indexes)
    mean.default_of_optimum *= std::pow(share_of_optimum(index, index.default_candidate()), root);
  for (const FamilySimulation& run : runs) {
    mean.of_optimum += run.of_optimum;
    mean.seconds += run.seconds;
    mean.builds += run.builds;
  }
  for (double* sum : {&mean.of_optimum, &mean.seconds, &mean.builds})
    *sum /= static_cast<double>(runs.size());
  return mean;
}

}  // namespace lwstune::internal::inline tuner
