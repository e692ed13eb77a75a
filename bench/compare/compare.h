// Judges a run against an earlier one. docs/regressions.md has the method.
#pragma once

#include <string>
#include <vector>

#include "bench/results/results.h"

namespace lwstune::internal {

// In the order that they are listed in.
enum class Verdict {
  kFailed,
  kSlower,
  kFaster,
  kTooNoisy,
  kTooFewSamples,
  kVanished,
  kAdded,
  kSkipped,
  kSame,
};

const char* verdict_name(Verdict verdict);

struct Finding {
  std::string name;
  Verdict verdict = Verdict::kSame;
  bool gates = true;  // false for `default` and `copy`, unless they fail
  // Each is 0 where it is not known. The ratio is new over base.
  double base_ns = 0;
  double new_ns = 0;
  double ratio = 0;
  double low = 0;
  double high = 0;
  double machine_ratio = 0;  // of the copy, where that was allowed for
  std::vector<std::string> notes{};

  bool fails_gate() const {
    return verdict == Verdict::kFailed || (gates && verdict == Verdict::kSlower);
  }
};

struct RunComparison {
  enum class Outcome { kPassed, kRegression, kNoVerdict };

  Outcome outcome = Outcome::kPassed;
  double threshold = 0;
  double drift = 0;                 // a standard deviation, relative to the time
  std::vector<Finding> findings{};  // in the order of the new run, and then the vanished
  std::vector<std::string> warnings{};
};

// `threshold` is the least change that counts: 0.05 for 5%. Fails if the two have no benchmark in
// common.
RunComparison compare_results(const Results& base, const Results& fresh, double threshold);

}  // namespace lwstune::internal
