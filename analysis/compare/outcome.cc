#include "analysis/compare/outcome.h"

#include <algorithm>

#include "base/text.h"

namespace lwstune::internal::inline analysis {

void decide_outcome(RunComparison& comparison, bool has_judged, const std::string& other_device) {
  const std::vector<Finding>& findings = comparison.findings;
  if (!other_device.empty()) comparison.warnings.insert(comparison.warnings.begin(), other_device);
  // An error is one on any device.
  const bool cannot_compare =
      !other_device.empty() && !comparison.options.allow_other_device &&
      std::ranges::count(findings, Verdict::kFailed, &Finding::verdict) == 0;
  const auto unsettled = std::ranges::count_if(findings, &Finding::is_unsettled);
  if (cannot_compare) {
    comparison.why_no_verdict = "the devices differ; --allow-other-device compares them anyway";
  } else if (std::ranges::any_of(findings, &Finding::fails_gate)) {
    comparison.outcome = RunComparison::Outcome::kRegression;
  } else if (unsettled > 0) {
    comparison.why_no_verdict = counted(unsettled, "benchmark looks", "benchmarks look") +
                                " far slower, and more samples must settle that";
  } else if (!comparison.options.allow_changed_output &&
             std::ranges::any_of(findings, &Finding::has_other_bits)) {
    comparison.why_no_verdict =
        "an edit has changed an output; bench --against-commit tells that from rounding, and "
        "--allow-changed-output accepts it";
  } else if (!comparison.options.allow_known_failures &&
             std::ranges::any_of(findings, &Finding::has_failed_base)) {
    comparison.why_no_verdict =
        "a benchmark fails in the base; --allow-known-failures passes it unseen";
  } else if (!has_judged) {
    comparison.why_no_verdict = "no benchmark has two samples on each side";
  }
  if (!comparison.why_no_verdict.empty()) comparison.outcome = RunComparison::Outcome::kNoVerdict;
}

void add_changed_outputs(RunComparison& comparison,
                         const std::map<std::string, std::string>& changes) {
  const bool are_allowed = comparison.options.allow_changed_output;
  for (Finding& finding : comparison.findings) {
    const auto change = changes.find(finding.config_id());
    if (change == changes.end() || !finding.gates || finding.verdict == Verdict::kFailed) continue;
    finding.notes.insert(finding.notes.begin(),
                         (are_allowed ? "the output changed: " : "") + change->second);
    if (are_allowed) continue;
    finding.notes.emplace_back("--allow-changed-output accepts that");
    finding.verdict = Verdict::kChangedOutput;
    finding.is_unsettled = false;
    finding.remedy.reset();
    comparison.outcome = RunComparison::Outcome::kRegression;
    comparison.why_no_verdict.clear();
  }
}

}  // namespace lwstune::internal::inline analysis
