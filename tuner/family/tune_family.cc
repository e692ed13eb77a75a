#include "tuner/family/tune_family.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "tuner/case/probe.h"
#include "tuner/family/build_supply.h"
#include "tuner/family/prospects.h"

namespace lwstune::internal::inline tuner {
namespace {

// For the first answer of each size, which is its default.
constexpr double kFirstAnswerSeconds = 0.02;
// The last turn of a size is given this much beyond what its first answer or a visit took, or the
// share of the time below if that is more. Its local sizes are searched there too.
constexpr double kRaceSeconds = 0.05;
constexpr double kLastTurnsShare = 0.15;
constexpr double kLastTurnsShareForLocalSizes = 0.4;
constexpr double kMostLastTurnsShare = 0.7;
// A size that is slow to fill and check needs as much again for its winner.
constexpr double kLastTurnFactor = 1.2;
// Of equal shares of the time that is left.
constexpr double kMostSharesForAVisit = 1.5;
// Of a last turn, for the builds that the size has not seen.
constexpr double kLastVisitShare = 0.5;
// Without a deadline the search ends after this many builds, and two for each compiler, that have
// not made the sizes this much faster on average.
constexpr double kLeastMeanGain = 0.005;
constexpr size_t kRapidPatience = 12;
constexpr size_t kNormalPatience = 40;
// With one compiler, so many are built between two rounds that visits take about this share.
constexpr double kVisitsShare = 0.2;
constexpr double kMostBuildsForARound = 8;
// A size is not opened again for this many times as long as that takes, while others have work.
constexpr double kRestForAnOpening = 30;
// Every trial is stored, so the search ends at this many, unless it has made few builds.
constexpr size_t kMostFamilyTrials = 500000;
constexpr size_t kFewBuilds = 500;

class FamilyTuner {
 public:
  FamilyTuner(FamilyWorkload& workload, const FamilyOptions& options,
              std::vector<FamilyMember>& members)
      : workload_(workload),
        options_(options),
        members_(members),
        supply_(workload, members, options.seed),
        visits_(members.size()),
        order_(members.size()) {
    for (size_t i = 0; i < members.size(); ++i)
      visits_[i].earlier_seconds = members[i].search.seconds;
    // The small sizes tell the large ones what is worth their time.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](size_t i) {
      double volume = 1;
      for (const auto& [name, size] : members[i].sizes)
        volume *= std::max(1.0, static_cast<double>(size));
      return volume;
    });
  }

  void run() {
    for (size_t i = 0; i < members_.size(); ++i) {
      if (!members_[i].winner && !members_[i].is_drawn) give_first_answer(i);
    }
    while (!search_deadline().passed() && make_a_round()) {
      note_gain();
      supply_.retire_slow_builds(builds_seen_by_all());
    }
    give_last_turns();
  }

 private:
  struct Visits {
    size_t builds_seen = 0;
    double turn_seconds = 0;  // of its first answer, or else of its last visit
    bool has_had_a_turn = false;
    double earlier_seconds = 0;  // of its search, in other runs
    Deadline rest{0};
  };

  bool has_deadline() const { return std::isfinite(whole_seconds_); }

  // A size that fails here takes no further part, until its own turn says why.
  void unless_it_fails(size_t member, const std::function<void()>& step) {
    const std::optional<Error> failure = failure_of(step);
    if (!failure) return;
    if (failure->code() == StatusCode::kIoError) throw Error(*failure);
    leave_out(member);
  }

  void leave_out(size_t member) {
    members_[member].can_be_timed = false;
    members_[member].space = nullptr;
    open_.reset();
  }

  Workload& open(size_t member) {
    const Stopwatch watch;
    Workload& workload = workload_.open(member);
    if (std::exchange(open_, member) != member)
      visits_[member].rest = Deadline(kRestForAnOpening * watch.seconds());
    if (!members_[member].space) members_[member].space = workload.space();
    supply_.note_open(member, workload.default_candidate());
    return workload;
  }

  void give_first_answer(size_t member) {
    unless_it_fails(member, [&] {
      const Stopwatch watch;
      open(member);
      supply_compilers();
      workload_.settle(member, {},
                       Deadline(std::min(kFirstAnswerSeconds, options_.deadline.left())));
      visits_[member].turn_seconds = watch.seconds();
      visits_[member].has_had_a_turn = true;
    });
  }

  // A drawn size has only its local sizes left to search.
  bool needs_last_turn(size_t i) const {
    const FamilyMember& member = members_[i];
    return !member.is_drawn || (member.space && member.space->has_other_local_sizes(
                                                    member.space->best_guesses().front()));
  }

  double last_turn_seconds(size_t member) const {
    return kLastTurnFactor * visits_[member].turn_seconds + kRaceSeconds;
  }

  // The time that is left is shared by what each needs.
  void give_last_turns() {
    is_ending_ = true;
    supply_.collect(Deadline(0));
    std::vector<size_t> turns;
    std::ranges::copy_if(order_, std::back_inserter(turns),
                         [this](size_t i) { return needs_last_turn(i); });
    double needed = 0;
    for (const size_t i : turns) needed += last_turn_seconds(i);
    for (const size_t i : turns) {
      const double share = std::min(1.0, last_turn_seconds(i) / needed);
      needed -= last_turn_seconds(i);
      const Deadline deadline(share * options_.deadline.left());
      if (is_behind(i) && members_[i].space)
        unless_it_fails(i, [&] { visit(i, Deadline(kLastVisitShare * deadline.left())); });
      const SharedBuilds builds{worth_timing(members_, i, supply_.kept()), true, has_converged_};
      // A stored winner that there was no time to build could not defend its place.
      const std::optional<LaunchConfig>& winner = members_[i].winner;
      if (winner && !builds.has(*winner) && has_deadline()) continue;
      workload_.settle(i, builds, deadline);
    }
  }

  Deadline search_deadline() const {
    if (!has_deadline()) return {};
    const bool has_local_sizes =
        std::ranges::any_of(members_, [](auto& one) { return one.search.searches_local_size; });
    double needed = 0;
    for (size_t i = 0; i < members_.size(); ++i)
      needed += has_local_sizes || !members_[i].is_drawn ? last_turn_seconds(i) : 0;
    const double usual =
        whole_seconds_ * (has_local_sizes ? kLastTurnsShareForLocalSizes : kLastTurnsShare);
    return Deadline(options_.deadline.left() -
                    std::clamp(needed, usual, kMostLastTurnsShare * whole_seconds_));
  }

  bool has_most_trials() const {
    size_t trials = 0;
    for (const FamilyMember& member : members_) trials += member.search.trials.size();
    return trials >= std::max(kMostFamilyTrials, kFewBuilds * members_.size());
  }

  bool wants_more_builds() const {
    if (is_ending_) return false;
    if (is_full_) return supply_.has_chosen_any();
    if (!has_deadline()) return !has_converged_;
    return supply_.mean_build_seconds() < search_deadline().left();
  }

  // False if the open member has no candidate left to build, or there is no time for one.
  bool compile_another() {
    return open_ && wants_more_builds() && supply_.compile_another(*open_, !is_full_);
  }

  void supply_compilers() {
    supply_.collect(Deadline(0));
    while (supply_.pending() < workload_.compilers() && compile_another()) {
    }
  }

  // With a member that has any left to give: the open one, or else the smallest.
  void start_builds() {
    std::vector<size_t> order = order_;
    std::ranges::stable_partition(order, [this](size_t i) { return i == open_; });
    const size_t built = supply_.built().size();
    const double in_a_row =
        workload_.compilers() > 0
            ? 0
            : std::clamp(visits_seconds_ / (kVisitsShare * supply_.mean_build_seconds() + 1e-9),
                         1.0, kMostBuildsForARound);
    for (const size_t member : order) {
      if (!wants_more_builds() || supply_.pending() > 0 || supply_.built().size() > built) return;
      if (!members_[member].can_be_timed) continue;
      unless_it_fails(member, [&] {
        open(member);
        supply_compilers();
        for (double count = 0; count < in_a_row && compile_another();) ++count;
      });
    }
  }

  void visit(size_t member, const Deadline& deadline) {
    Visits& visits = visits_[member];
    const Stopwatch watch;
    Workload& workload = open(member);
    supply_compilers();
    const size_t built = supply_.built().size();
    const std::vector<LaunchConfig> fresh =
        worth_timing(members_, member, std::span(supply_.built()).subspan(visits.builds_seen));
    CaseOptions options = workload_.options_for(member);
    options.deadline = deadline;
    SearchProgress& search = members_[member].search;
    search.seconds = visits.earlier_seconds + age_.seconds();
    if (!probe_case(workload, *members_[member].space, options, fresh, search)) leave_out(member);
    if (!deadline.passed()) visits.builds_seen = built;
    supply_.note_visit(member, search);
    visits_seconds_ += watch.seconds();
    if (is_ending_) return;
    if (!visits.has_had_a_turn) visits.turn_seconds = watch.seconds();
    workload_.on_step(
        has_deadline() ? 1 - options_.deadline.left() / whole_seconds_
                       : static_cast<double>(supply_.built().size()) /
                             static_cast<double>(builds_at_gain_ + patience() + supply_.pending()));
  }

  bool is_behind(size_t member) const {
    return members_[member].can_be_timed &&
           (!members_[member].space || visits_[member].builds_seen < supply_.built().size());
  }

  // Those that have builds to see. False if there are none.
  bool visit_all(bool resting_too) {
    bool has_visited = false;
    size_t later = order_.size();
    for (const size_t i : order_) {
      // Or the small sizes could leave the large ones no time.
      const double share = std::min(1.0, kMostSharesForAVisit / static_cast<double>(later--));
      if (search_deadline().passed()) break;
      if (!is_behind(i) || !(resting_too || i == open_ || visits_[i].rest.passed())) continue;
      if (!std::exchange(has_visited, true)) visits_seconds_ = 0;
      unless_it_fails(i, [&] { visit(i, Deadline(share * search_deadline().left())); });
    }
    return has_visited;
  }

  bool is_worth_a_full_round() const {
    double seconds = 0;
    for (size_t i = 0; i < members_.size(); ++i) seconds += is_behind(i) ? last_turn_seconds(i) : 0;
    return seconds < search_deadline().left() / 2;
  }

  // Visits the sizes, or else gets more builds. False when there are no more.
  bool make_a_round() {
    if (visit_all(false)) return true;
    if (std::ranges::none_of(members_, &FamilyMember::can_be_timed)) return false;
    // Or the search would be for the other sizes alone.
    const size_t lag = supply_.built().size() - builds_seen_by_all();
    if (lag > std::max(patience() / 2, builds_seen_by_all()) && is_worth_a_full_round())
      return visit_all(true);
    const size_t before = supply_.built().size();
    supply_compilers();
    start_builds();
    if (supply_.built().size() == before && supply_.pending() > 0)
      supply_.collect(search_deadline());
    if (supply_.built().size() > before || supply_.pending() > 0) return true;
    if (has_deadline() && is_worth_a_full_round() && visit_all(true)) return true;
    // It wanted more, so there are none. The last turns see the rest.
    has_converged_ = has_converged_ || wants_more_builds();
    return false;
  }

  size_t patience() const {
    return (options_.mode == Mode::kRapid ? kRapidPatience : kNormalPatience) +
           2 * workload_.compilers();
  }

  size_t builds_seen_by_all() const {
    size_t seen = supply_.built().size();
    for (size_t i = 0; i < members_.size(); ++i)
      seen = members_[i].can_be_timed ? std::min(seen, visits_[i].builds_seen) : seen;
    return seen;
  }

  void note_gain() {
    double level = 0;
    const size_t seen = builds_seen_by_all();
    for (const FamilyMember& member : members_)
      level += std::log(member.search.best_ratio()) / static_cast<double>(members_.size());
    if (level < level_at_gain_ - kLeastMeanGain) {
      level_at_gain_ = level;
      builds_at_gain_ = seen;
    }
    is_full_ = has_most_trials();
    has_converged_ = has_converged_ || is_full_ || seen >= builds_at_gain_ + patience();
  }

  FamilyWorkload& workload_;
  const FamilyOptions& options_;
  std::vector<FamilyMember>& members_;
  BuildSupply supply_;
  std::vector<Visits> visits_;
  std::vector<size_t> order_;
  const double whole_seconds_ = options_.deadline.left();
  Stopwatch age_;
  std::optional<size_t> open_;
  double visits_seconds_ = 0;  // of the last round
  bool is_ending_ = false;
  bool is_full_ = has_most_trials();
  bool has_converged_ =
      has_deadline() && std::ranges::all_of(members_, [this](const FamilyMember& one) {
        return one.is_drawn || (one.search.converged && one.search.mode >= options_.mode);
      });
  double level_at_gain_ = 0;  // the mean logarithm of each size's best ratio
  size_t builds_at_gain_ = 0;
};

}  // namespace

void tune_family(FamilyWorkload& workload, const FamilyOptions& options,
                 std::vector<FamilyMember>& members) {
  FamilyTuner(workload, options, members).run();
}

}  // namespace lwstune::internal::inline tuner
