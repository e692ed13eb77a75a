// Judges a run against an earlier one. docs/regressions.md has the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

// In the order that they are listed in.
enum class Verdict {
  kFailed,
  kChangedOutput,
  kSlower,
  kKnownFailure,
  kFaster,
  kTooNoisy,
  kTooFewSamples,
  kVanished,
  kAdded,
  kSkipped,
  kSame,
};

const char* verdict_name(Verdict verdict);

enum class Better { kLower, kHigher };

struct CompareOptions {
  double threshold = 0.05;  // the least change that counts
  bool allow_known_failures = false;
  bool allow_missing = false;
  bool allow_other_device = false;
  bool allow_changed_output = false;
  std::optional<Better> better{};  // for a counter; empty to infer it
  // The two sides took turns, sample by sample, and may be judged again when they have more.
  bool in_turns = false;
};

// What would settle a verdict of "too noisy", if the ratio stays as it is.
struct Remedy {
  static constexpr int kMostRuns = 1000;  // stands for any more, too

  int more_runs = 0;         // on each side
  bool needs_turns = false;  // drift would hide it in any number of separate runs
};

struct Finding {
  std::string name;
  Verdict verdict = Verdict::kSame;
  bool gates = true;  // false for `default` and `copy`, unless they fail
  // Nanoseconds, or the counter's values.
  std::optional<double> base{};
  std::optional<double> fresh{};
  bool is_time = true;
  // Each is 0 where it is not known. The ratio is new over base.
  double ratio = 0;
  double low = 0;
  double high = 0;
  double machine_ratio = 0;      // of the copy, where that was allowed for
  bool is_missed = false;        // it has vanished or is now skipped, and that is not allowed
  bool is_unsettled = false;     // it looks far slower, but its samples do not prove that
  bool has_other_bits = false;   // an edit has changed its output, perhaps only by rounding
  bool has_failed_base = false;  // in this run, so that there is nothing to hold it against
  bool is_in_doubt = false;      // more samples might yet move it into or out of "slower"
  std::optional<Remedy> remedy{};
  std::vector<std::string> notes{};

  std::string config_id() const { return name.substr(0, name.find('/')); }
  bool fails_gate() const {
    return verdict == Verdict::kFailed || verdict == Verdict::kChangedOutput || is_missed ||
           (gates && verdict == Verdict::kSlower);
  }
};

struct RunComparison {
  enum class Outcome { kPassed, kRegression, kNoVerdict };

  Outcome outcome = Outcome::kPassed;
  CompareOptions options{};  // with `better` filled in
  std::string counter{};
  // A standard deviation, relative to the time. Empty where it was not estimated.
  std::optional<double> drift{};
  std::vector<Finding> findings{};  // in the order of the new run, and then the vanished
  std::vector<std::string> warnings{};
  std::string why_no_verdict{};
};

// Fails if the two have no benchmark in common, or were read for a counter that neither has, or
// whose direction is not known.
RunComparison compare_results(const Results& base, const Results& fresh,
                              const CompareOptions& options = {});

}  // namespace lwstune::internal::inline analysis
