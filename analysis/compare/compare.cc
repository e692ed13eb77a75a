#include "analysis/compare/compare.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "analysis/compare/context.h"
#include "analysis/compare/counter.h"
#include "analysis/compare/distributions.h"
#include "analysis/compare/drift.h"
#include "analysis/compare/outcome.h"
#include "analysis/compare/profiles.h"
#include "base/error.h"
#include "base/statistics.h"

namespace lwstune::internal::inline analysis {
namespace {

// A trimmed mean's variance over a plain one's.
constexpr double kTrimmedVarianceFactor = 1.2;
// A smaller change of the machine's speed is allowed for, but not worth a warning.
constexpr double kLeastReportedMachineShift = 0.02;

// That any interval of a suite misses. Half of it is the chance of a false alarm.
constexpr double kSuiteRisk = 0.03;
// In a smaller suite than this, the bounds on drift already make the intervals cautious.
constexpr size_t kSmallSuite = 10;
constexpr double kSmallSuiteRisk = 0.035;
// Each further look at a benchmark is another chance of a false alarm. However many there are, up
// to four times the first samples, they add less than this factor.
constexpr double kRepeatedLooksFactor = 5;
// A benchmark is in doubt while the threshold lies within its interval of this risk.
constexpr double kDoubtRisk = 0.1;
// For a question that is asked once, or whose wrong answer raises no alarm.
constexpr double kRisk = 0.05;
// What disturbs noisy benchmarks, such as a busy host beside short launches, need not touch one
// that is this many times steadier from process to process.
constexpr double kFarSteadier = 10;
// A time that is this many times the threshold's never passes, however few or noisy its samples.
constexpr double kHugeExcess = 1.4;
// Nor does this, unless it lies within noise that has been measured.
constexpr double kLargeExcess = 1.15;

using State = Benchmark::State;

std::string percent_change(double log_ratio) {
  return fmt::format("{:.1f}% {}", 100 * std::abs(std::expm1(log_ratio)),
                     log_ratio > 0 ? "slower" : "faster");
}

std::optional<double> value_of(const Benchmark* benchmark) {
  if (benchmark == nullptr || benchmark->state != State::kTimed) return std::nullopt;
  return benchmark->typical_ns();
}

// Whether two copies moved as many bytes. Empty where their files do not tell.
std::optional<bool> is_same_work(const Benchmark& old, const Benchmark& now) {
  // Bytes are worked out from a rate and a time, which may be rounded.
  constexpr double kMostRounding = 0.01;
  if (old.bytes && now.bytes) return std::abs(*now.bytes / *old.bytes - 1) < kMostRounding;
  if (old.case_hash && now.case_hash) return old.case_hash == now.case_hash;
  return std::nullopt;
}

// Repetitions in one process may be steady whatever happens between processes.
bool has_process_samples(const Results& results) {
  return results.context.contains("lwstune_version") && results.fact("processes") != "1";
}

// Benchmarks whose errors are corrected for together, and whose drift is alike. A positive shift is
// a worse one.
struct Family {
  std::vector<size_t> findings;
  std::vector<Shift> shifts;
  SuiteDrift drift;
  double usual_variance = 0;
};

// All that one benchmark's verdict depends on.
struct Evidence {
  Shift shift;
  Drift drift;
  Shift machine;
  double risk;
};

struct Decision {
  Verdict verdict;
  double low;
  double high;
  // Significantly slower is 1 and faster -1: as it stands, and without the machine's change.
  int seen;
  int allowed;
  Shift rest;  // that the machine does not explain
};

// Without an edit, a difference comes from a sum in any order, or from the driver.
bool has_other_bits(const Benchmark& old, const Benchmark& now) {
  return !old.output_hash.empty() && !now.output_hash.empty() &&
         old.output_hash != now.output_hash &&
         (old.source_hash != now.source_hash || old.case_hash != now.case_hash);
}

class Comparer {
 public:
  Comparer(const Results& base, const Results& fresh, const CompareOptions& options)
      : base_(base),
        fresh_(fresh),
        options_(options),
        least_(std::log1p(options.threshold)),
        comparison_{.options = options,
                    .counter = fresh.counter,
                    .warnings = context_warnings(base, fresh)} {}

  RunComparison run() {
    choose_direction();
    match();
    for (Family& family : families_) {
      share_variances(family.shifts);
      family.usual_variance = usual_variance(family.shifts);
      if (!options_.in_turns) family.drift = SuiteDrift(family.shifts, risk_in(family));
    }
    if (const Drift& drift = family_of(Role::kTuned).drift.of_all(); drift.freedom > 0)
      comparison_.drift = std::sqrt(drift.variance);
    measure_machine();
    for (const Role role : kRoles) {
      for (size_t i = 0; i < family_of(role).shifts.size(); ++i) judge(role, i);
    }
    conclude();
    return comparison_;
  }

 private:
  Family& family_of(Role role) { return families_[static_cast<size_t>(role)]; }

  // For each of its benchmarks.
  double risk_in(const Family& family) const {
    const size_t count = std::max<size_t>(family.shifts.size(), 1);
    return (count < kSmallSuite ? kSmallSuiteRisk : kSuiteRisk) / static_cast<double>(count) /
           (options_.in_turns ? kRepeatedLooksFactor : 1);
  }

  void choose_direction() {
    require_counter(base_, fresh_);
    if (!options_.better) comparison_.options.better = infer_better(base_, fresh_);
  }

  // Turns a shift of what was measured into one for the worse, and back.
  double sign_for(Role role) const {
    return role != Role::kCopy && comparison_.options.better == Better::kHigher ? -1 : 1;
  }

  Finding& add_finding(const Benchmark* old, const Benchmark* now, Verdict verdict) {
    const Benchmark& either = now != nullptr ? *now : *old;
    return comparison_.findings.emplace_back(Finding{
        either.name, verdict,
        either.role.value_or(Role::kTuned) == Role::kTuned && !either.is_minor, value_of(old),
        value_of(now),
        fresh_.counter.empty() || fresh_.counter == "cpu_time" || either.role == Role::kCopy});
  }

  void match() {
    std::unordered_map<std::string_view, const Benchmark*> unmatched;
    for (const Benchmark& old : base_.benchmarks) unmatched.emplace(old.name, &old);
    for (const Benchmark& now : fresh_.benchmarks) {
      const auto old = unmatched.extract(now.name);
      add(old ? old.mapped() : nullptr, now);
    }
    if (unmatched.size() == base_.benchmarks.size()) {
      const auto example = [](const Results& results) {
        return results.benchmarks.empty() ? "none at all" : "'" + results.benchmarks[0].name + "'";
      };
      reject("the two have no benchmark in common: the base has {}, and the new run {}",
             example(base_), example(fresh_));
    }
    for (const Benchmark& old : base_.benchmarks) {
      if (!unmatched.contains(old.name)) continue;
      Finding& finding = add_finding(&old, nullptr, Verdict::kVanished);
      finding.is_missed = !options_.allow_missing && finding.gates;
    }
  }

  void add(const Benchmark* old, const Benchmark& now) {
    Finding& finding = add_finding(old, &now, Verdict::kAdded);
    if (now.state == State::kFailed) {
      const bool is_known = old && old->state == State::kFailed;
      finding.verdict =
          is_known && options_.allow_known_failures ? Verdict::kKnownFailure : Verdict::kFailed;
      finding.gates = true;
      finding.notes.push_back(now.reason);
      if (is_known) {
        finding.notes.push_back("the base failed too" +
                                (old->reason == now.reason ? "" : ": " + old->reason));
      }
    } else if (now.state == State::kSkipped) {
      finding.verdict = Verdict::kSkipped;
      finding.is_missed =
          !options_.allow_missing && finding.gates && old && old->state != State::kSkipped;
      finding.notes.push_back(now.reason);
    } else if (old && old->state != State::kTimed) {
      finding.has_failed_base = options_.in_turns && finding.gates && old->state == State::kFailed;
      finding.notes.push_back("the base has no time for it: " + old->reason);
    } else if (old) {
      add_pair(*old, now, finding);
    }
  }

  void add_pair(const Benchmark& old, const Benchmark& now, Finding& finding) {
    const Role role = now.role.value_or(Role::kTuned);
    Shift shift = options_.in_turns ? paired_shift(old, now) : shift_between(old, now);
    if (finding.base > 0 && finding.fresh > 0) finding.ratio = std::exp(shift.value);
    shift.value *= sign_for(role);
    finding.verdict = Verdict::kTooFewSamples;
    finding.is_unsettled = finding.gates && shift.value - least_ >= std::log(kLargeExcess);
    finding.has_other_bits = has_other_bits(old, now);
    if (finding.has_other_bits)
      finding.notes.emplace_back("its output is not the same in every bit");
    if (now.role != Role::kCopy && !old.launch.empty() && !now.launch.empty() &&
        old.launch != now.launch) {
      const auto described = [](const Benchmark& side) {
        return side.launch_source.empty() ? side.launch
                                          : fmt::format("{} ({})", side.launch, side.launch_source);
      };
      finding.notes.push_back(
          fmt::format("the launch changed from {} to {}", described(old), described(now)));
    }
    if (old.throttled || now.throttled) finding.notes.emplace_back("timed while throttled");
    if (shift.freedom == 0) return;
    Family& family = family_of(role);
    // Builds that take turns meet the same machine, and need no control.
    if (role == Role::kCopy && !options_.in_turns) {
      const std::optional<bool> same = is_same_work(old, now);
      if (same == false) {
        changed_cases_.insert(now.config_id);
        finding.notes.emplace_back("the case has changed");
      } else {
        controls_[now.config_id] = family.shifts.size();
        has_unproven_control_ = has_unproven_control_ || !same;
      }
    }
    family.findings.push_back(comparison_.findings.size() - 1);
    family.shifts.push_back(shift);
  }

  // The copies do not change with the code, so what they have in common is the machine's.
  void measure_machine() {
    if (controls_.empty()) return;
    const Family& copies = family_of(Role::kCopy);
    std::vector<double> values;
    std::vector<double> variances;
    double freedom = 0;
    for (const auto& [config_id, index] : controls_) {
      const Shift& shift = copies.shifts[index];
      values.push_back(shift.value);
      variances.push_back(shift.variance + copies.drift.of_all().variance);
      freedom += shift.freedom;
    }
    const Shift common{
        trimmed_mean(values).value,
        kTrimmedVarianceFactor * median(variances) / static_cast<double>(values.size()), freedom};
    if (std::abs(common.value) < margin(common, {}, kRisk)) return;
    machine_ = common;
    if (std::abs(common.value) < std::max(kLeastReportedMachineShift, least_ / 2)) return;
    comparison_.warnings.push_back(
        fmt::format("the machine is {}, by the time of a plain copy; only the part of a kernel's "
                    "change beyond that counts",
                    percent_change(common.value)));
  }

  // The share of what disturbs benchmarks of that variance that may have reached this one.
  double exposure(const Shift& shift, double variance) const {
    if (!has_process_samples(base_) || !has_process_samples(fresh_)) return 1;
    return std::min(1.0, kFarSteadier * std::sqrt(shift.variance / variance));
  }

  // What the copies share, or the case's own copy, where that has clearly moved apart from them.
  Shift machine_for(const std::string& config_id, const Shift& judged) {
    const Family& copies = family_of(Role::kCopy);
    Shift machine = machine_;
    double variance = copies.usual_variance;
    if (const auto own = controls_.find(config_id); own != controls_.end()) {
      const Shift& shift = copies.shifts[own->second];
      if (shift.value - machine_.value > margin(shift, {}, kRisk / 5)) machine = shift;
      variance = shift.variance;
    }
    if (machine.value == 0) return machine;
    const double share = exposure(judged, variance);
    return {share * machine.value, share * share * machine.variance, machine.freedom};
  }

  int direction(double value, double low, double high) const {
    if ((low <= 0 && high >= 0) || std::abs(value) < least_) return 0;
    return value > 0 ? 1 : -1;
  }

  Decision decide(const Evidence& evidence) const {
    const auto& [shift, drift, machine, risk] = evidence;
    // A move of the whole suite that is under the threshold may be drift too.
    const double common = std::abs(drift.common) < least_ ? drift.common : 0;
    const double wide = margin(shift, drift, risk);
    const double low = shift.value - wide - std::max(common, 0.0);
    const double high = shift.value + wide - std::min(common, 0.0);
    const int seen = direction(shift.value, low, high);

    const Shift own{shift.value - machine.value, shift.variance + machine.variance, shift.freedom};
    int allowed = seen;
    if (machine.value != 0) {
      const double own_wide = margin(own, drift, risk);
      allowed = direction(own.value, own.value - own_wide, own.value + own_wide);
    }
    // The machine explains only a change in its own direction.
    const bool explained = machine.value * shift.value > 0;
    if (seen != 0 && (seen == allowed || !explained))
      return {seen > 0 ? Verdict::kSlower : Verdict::kFaster, low, high, seen, seen, shift};
    // "Same" rules out a change of twice the threshold.
    const Shift& rest = explained && std::abs(own.value) < std::abs(shift.value) ? own : shift;
    const bool same = allowed <= 0 && std::abs(rest.value) < least_ &&
                      std::abs(rest.value) + margin(rest, drift, kRisk) < 2 * least_;
    return {same ? Verdict::kSame : Verdict::kTooNoisy, low, high, seen, allowed, rest};
  }

  // A few samples say so little of their own noise that their interval can hold any change.
  bool is_far_slower(const Shift& shift, const Evidence& evidence) const {
    const double noise =
        critical_t(INFINITY, evidence.risk) * std::sqrt(shift.variance + evidence.drift.variance);
    return shift.value - least_ >= std::log(shift.value > noise ? kLargeExcess : kHugeExcess);
  }

  // The fewest that settle it, or Remedy::kMostRuns.
  int runs_to_settle(const Evidence& evidence) const {
    const auto stays_noisy = [&](int more) {
      Evidence later = evidence;
      const double factor = 1 + more / evidence.shift.samples;
      later.shift.variance /= factor;
      later.shift.freedom += more;
      later.machine.variance /= factor;
      later.drift.typical =
          later.drift.variance + (later.drift.typical - later.drift.variance) / factor;
      return decide(later).verdict == Verdict::kTooNoisy;
    };
    if (stays_noisy(Remedy::kMostRuns)) return Remedy::kMostRuns;
    int too_few = 0;
    int enough = Remedy::kMostRuns;
    while (enough - too_few > 1) {
      const int middle = (too_few + enough) / 2;
      (stays_noisy(middle) ? too_few : enough) = middle;
    }
    return enough;
  }

  Remedy remedy_for(const Evidence& evidence) const {
    const int apart = runs_to_settle(evidence);
    if (apart < Remedy::kMostRuns || options_.in_turns) return {apart};
    const int in_turns = runs_to_settle({evidence.shift, {}, {}, evidence.risk});
    return {in_turns, in_turns < Remedy::kMostRuns};
  }

  Drift drift_for(const Family& family, size_t index, const Finding& finding) const {
    const Shift& shift = family.shifts[index];
    // A count that never varies within a run does not vary between runs.
    if (shift.is_constant && !finding.is_time) return {};
    // Where the whole suite has clearly changed, its scatter is no reason to doubt that.
    const double mean = family.drift.clear_mean();
    if (std::abs(mean) >= least_ && std::abs(shift.value) >= least_ && mean * shift.value > 0)
      return {};
    return family.drift.beside(index).scaled(exposure(shift, family.usual_variance));
  }

  void judge(Role role, size_t index) {
    // Keeps an interval's ends finite.
    constexpr double kMostShift = 20;
    const Family& family = family_of(role);
    Finding& finding = comparison_.findings[family.findings[index]];
    const std::string config_id = finding.config_id();
    const Evidence evidence{
        family.shifts[index], drift_for(family, index, finding),
        role == Role::kCopy ? Shift{} : machine_for(config_id, family.shifts[index]),
        risk_in(family)};
    const auto [verdict, low, high, seen, allowed, rest] = decide(evidence);
    finding.verdict = verdict;
    finding.is_unsettled =
        finding.gates && verdict == Verdict::kTooNoisy && is_far_slower(rest, evidence);
    if (finding.ratio > 0) {
      const auto as_ratio = [&](double end) {
        return std::exp(std::clamp(sign_for(role) * end, -kMostShift, kMostShift));
      };
      finding.low = std::min(as_ratio(low), as_ratio(high));
      finding.high = std::max(as_ratio(low), as_ratio(high));
    }
    if (finding.gates && verdict == Verdict::kTooNoisy) finding.remedy = remedy_for(evidence);
    if (finding.gates && options_.in_turns) {
      const double excess = evidence.shift.value - least_;
      finding.is_in_doubt = std::abs(excess) < margin(evidence.shift, {}, kDoubtRisk) ||
                            (excess > 0 && verdict != Verdict::kSlower);
    }
    if (role != Role::kCopy && verdict != Verdict::kSame && changed_cases_.contains(config_id))
      finding.notes.emplace_back("the case has changed, so its copy is no control");

    const double machine = evidence.machine.value;
    if (machine != 0) finding.machine_ratio = std::exp(machine);
    if (seen == allowed || std::abs(machine) < least_ / 2) return;
    has_blamed_machine_ = has_blamed_machine_ || seen > 0;
    finding.notes.push_back(fmt::format(
        "the machine is {}{}", percent_change(machine),
        seen != 0 ? ", not the kernel: copy moved too" : ", but the kernel did not follow copy"));
  }

  void conclude() {
    const std::vector<Finding>& findings = comparison_.findings;
    const auto count = [&](Verdict verdict) {
      return std::ranges::count_if(
          findings, [&](const Finding& one) { return one.gates && one.verdict == verdict; });
    };
    const auto judged = std::ssize(family_of(Role::kTuned).shifts);
    if (2 * count(Verdict::kTooNoisy) > judged) {
      comparison_.warnings.emplace_back(
          comparison_.drift > least_ / 2
              ? "most benchmarks are too noisy to say: they moved by different amounts, which is "
                "drift or many real changes; lwstune bench --against takes drift out"
              : "most benchmarks are too noisy to say; more processes or a quieter machine would "
                "help");
    }
    if (count(Verdict::kTooFewSamples) > 0) {
      comparison_.warnings.emplace_back(
          "a verdict needs two samples a side or more, and ten are better: see "
          "--benchmark_repetitions, or --processes of lwstune bench");
    }
    if (judged > 0 && !comparison_.drift && !options_.in_turns) {
      comparison_.warnings.push_back(fmt::format(
          "drift between the runs is not allowed for, since it takes {} benchmarks to estimate; on "
          "a shared machine, unchanged code can come out slower or faster",
          kLeastForDrift));
    }
    if (has_blamed_machine_ && has_unproven_control_) {
      comparison_.warnings.emplace_back(
          "a file is too old to say whether its copies moved as many bytes as the other's; if a "
          "case now moves more, the machine is wrongly blamed for it");
    }
    decide_outcome(comparison_, judged > 0, device_difference(base_, fresh_));
  }

  const Results& base_;
  const Results& fresh_;
  const CompareOptions& options_;
  double least_;
  RunComparison comparison_;
  std::array<Family, kRoles.size()> families_;  // other projects' benchmarks count as `tuned`
  std::map<std::string, size_t> controls_;      // by config_id, their places among the copies
  std::set<std::string> changed_cases_;
  bool has_unproven_control_ = false;
  bool has_blamed_machine_ = false;
  Shift machine_;
};

}  // namespace

const char* verdict_name(Verdict verdict) {
  constexpr std::array kNames{
      "failed",          "output changed", "slower", "known failure", "faster", "too noisy",
      "too few samples", "vanished",       "added",  "skipped",       "same"};
  return kNames[static_cast<size_t>(verdict)];
}

RunComparison compare_results(const Results& base, const Results& fresh,
                              const CompareOptions& options) {
  if (!is_profile(base) || !is_profile(fresh)) return Comparer(base, fresh, options).run();
  const auto [old, now] = paired_profiles(base, fresh);
  return Comparer(old, now, options).run();
}

}  // namespace lwstune::internal::inline analysis
