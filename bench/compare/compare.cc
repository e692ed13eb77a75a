#include "bench/compare/compare.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.h"
#include "base/statistics.h"
#include "bench/compare/shift.h"

namespace lwstune::internal {
namespace {

// A trimmed mean's variance over a plain one's.
constexpr double kTrimmedVarianceFactor = 1.2;
// A smaller change of the machine's speed is allowed for, but not worth a warning.
constexpr double kLeastReportedMachineShift = 0.02;

// That any interval of a suite misses. Half of it bounds the chance of a false alarm.
constexpr double kSuiteRisk = 0.1;
// For a question that is asked once, or whose wrong answer raises no alarm.
constexpr double kRisk = 0.05;

using State = Benchmark::State;

std::string percent_change(double log_ratio) {
  return fmt::format("{:.1f}% {}", 100 * std::abs(std::expm1(log_ratio)),
                     log_ratio > 0 ? "slower" : "faster");
}

// Benchmarks whose errors are corrected for together, and whose drift is alike.
struct Family {
  std::vector<size_t> findings;
  std::vector<Shift> shifts;
  Drift drift;
};

class Comparer {
 public:
  Comparer(const Results& base, const Results& fresh, double threshold)
      : base_(base),
        fresh_(fresh),
        least_(std::log1p(threshold)),
        comparison_{.threshold = threshold} {}

  RunComparison run() {
    match();
    for (Family& family : families_) {
      share_variances(family.shifts);
      family.drift = estimate_drift(family.shifts);
    }
    comparison_.drift = std::sqrt(family_of(Role::kTuned).drift.variance);
    warn_of_context();
    measure_machine();
    for (const Role role : kRoles) {
      for (size_t i = 0; i < family_of(role).shifts.size(); ++i) judge(role, i);
    }
    conclude();
    return comparison_;
  }

 private:
  Family& family_of(Role role) { return families_[static_cast<size_t>(role)]; }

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
      comparison_.findings.push_back({old.name, Verdict::kVanished, gates(old), old.typical_ns()});
    }
  }

  static bool gates(const Benchmark& benchmark) {
    return benchmark.role.value_or(Role::kTuned) == Role::kTuned;
  }

  void add(const Benchmark* old, const Benchmark& now) {
    Finding& finding = comparison_.findings.emplace_back(Finding{
        now.name, Verdict::kAdded, gates(now), old ? old->typical_ns() : 0, now.typical_ns()});
    if (now.state != State::kTimed) {
      finding.verdict = now.state == State::kFailed ? Verdict::kFailed : Verdict::kSkipped;
      finding.gates = finding.gates || now.state == State::kFailed;
      finding.notes.push_back(now.reason);
      if (old && old->state == State::kFailed) finding.notes.emplace_back("the base failed too");
    } else if (old && old->state != State::kTimed) {
      finding.notes.push_back("the base has no time for it: " + old->reason);
    } else if (old) {
      add_pair(*old, now, finding);
    }
  }

  void add_pair(const Benchmark& old, const Benchmark& now, Finding& finding) {
    const Shift shift = shift_between(old, now);
    finding.ratio = std::exp(shift.value);
    finding.verdict = Verdict::kTooFewSamples;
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
    Family& family = family_of(now.role.value_or(Role::kTuned));
    if (now.role == Role::kCopy) copies_[now.config_id] = family.shifts.size();
    family.findings.push_back(comparison_.findings.size() - 1);
    family.shifts.push_back(shift);
  }

  void warn_of_context() {
    if (base_.device() != fresh_.device()) {
      comparison_.warnings.push_back(
          fmt::format("the devices differ: {}, then {}", base_.device(), fresh_.device()));
    }
    for (const auto& [key, name] : {std::pair{"device_driver", "drivers"},
                                    {"build_mode", "build modes"},
                                    {"library_build_type", "builds of Google Benchmark"},
                                    {"cpu_governor", "CPU governors"},
                                    {"gpu_governor", "GPU governors"},
                                    {"memory_governor", "memory governors"},
                                    {"gpu_clock_range_mhz", "GPU's clock limits in MHz"},
                                    {"memory_clock_range_mhz", "memory's clock limits in MHz"},
                                    {"cpu_affinity", "cores"},
                                    {"cache_state", "cache states"}}) {
      const std::string old = base_.fact(key);
      const std::string now = fresh_.fact(key);
      if (old.empty() || now.empty() || old == now) continue;
      comparison_.warnings.push_back(fmt::format("the {} differ: {}, then {}", name, old, now));
    }
  }

  // The copies do not change with the code, so what they have in common is the machine's.
  void measure_machine() {
    const Family& copies = family_of(Role::kCopy);
    if (copies.shifts.empty()) return;
    std::vector<double> values;
    std::vector<double> variances;
    double freedom = 0;
    for (const Shift& shift : copies.shifts) {
      values.push_back(shift.value);
      variances.push_back(shift.variance + copies.drift.variance);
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

  // The case's own copy, where that has clearly moved apart from the others.
  Shift machine_for(const std::string& name) {
    const Family& copies = family_of(Role::kCopy);
    const auto own = copies_.find(name.substr(0, name.find('/')));
    if (own == copies_.end()) return machine_;
    const Shift& shift = copies.shifts[own->second];
    const bool apart = std::abs(shift.value - machine_.value) > margin(shift, {}, kRisk / 5);
    return apart && shift.value > machine_.value ? shift : machine_;
  }

  // 1 for significantly slower, -1 for significantly faster.
  int direction(double value, double margin) const {
    if (std::abs(value) <= margin || std::abs(value) < least_) return 0;
    return value > 0 ? 1 : -1;
  }

  void judge(Role role, size_t index) {
    const Family& family = family_of(role);
    const Shift& shift = family.shifts[index];
    Finding& finding = comparison_.findings[family.findings[index]];
    const double risk = kSuiteRisk / static_cast<double>(family.shifts.size());
    const Drift drift = drift_beside(family.shifts, index, family.drift);
    const double wide = margin(shift, drift, risk);
    finding.low = std::exp(std::max(shift.value - wide, -20.0));
    finding.high = std::exp(std::min(shift.value + wide, 20.0));

    const Shift machine = role == Role::kCopy ? Shift{} : machine_for(finding.name);
    const Shift own{shift.value - machine.value, shift.variance + machine.variance, shift.freedom};
    const int seen = direction(shift.value, wide);
    const int allowed = direction(own.value, margin(own, drift, risk));
    // The machine explains only a change in its own direction.
    const bool explained = machine.value * shift.value > 0;
    const Shift& rest = explained && std::abs(own.value) < std::abs(shift.value) ? own : shift;
    if (seen != 0 && (seen == allowed || !explained)) {
      finding.verdict = seen > 0 ? Verdict::kSlower : Verdict::kFaster;
    } else {
      // "Same" rules out a change of twice the threshold.
      const double reach = std::abs(rest.value) + margin(rest, drift, kRisk);
      const bool same = allowed <= 0 && std::abs(rest.value) < least_ && reach < 2 * least_;
      finding.verdict = same ? Verdict::kSame : Verdict::kTooNoisy;
    }
    if (machine.value != 0) finding.machine_ratio = std::exp(machine.value);
    if (seen == allowed || (seen != 0 && !explained) || std::abs(machine.value) < least_ / 2)
      return;
    finding.notes.push_back(fmt::format(
        "the machine is {}{}", percent_change(machine.value),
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
    if (judged == 0) comparison_.outcome = RunComparison::Outcome::kNoVerdict;
    if (std::ranges::any_of(findings, &Finding::fails_gate)) {
      comparison_.outcome = RunComparison::Outcome::kRegression;
    }
  }

  const Results& base_;
  const Results& fresh_;
  double least_;
  RunComparison comparison_;
  std::array<Family, kRoles.size()> families_;  // other projects' benchmarks count as `tuned`
  std::unordered_map<std::string, size_t> copies_;
  Shift machine_;
};

}  // namespace

const char* verdict_name(Verdict verdict) {
  constexpr std::array kNames{"failed",   "slower", "faster",  "too noisy", "too few samples",
                              "vanished", "added",  "skipped", "same"};
  return kNames[static_cast<size_t>(verdict)];
}

RunComparison compare_results(const Results& base, const Results& fresh, double threshold) {
  return Comparer(base, fresh, threshold).run();
}

}  // namespace lwstune::internal
