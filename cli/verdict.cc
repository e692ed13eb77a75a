#include "cli/verdict.h"

#include <fmt/format.h>

#include "analysis/compare/formats.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/output.h"

namespace lwstune::cli {
namespace {

using namespace internal;

std::string chosen_format(const VerdictOptions& options) {
  return parse_choice(options.format.value_or("text"), "--format",
                      {"text", "markdown", "json", "junit"});
}

void print_comparison(const RunComparison& comparison) {
  Table table({"benchmark", ">base", ">new", ">ratio", ">interval", "verdict", "notes"});
  for (const Finding* finding : ranked_findings(comparison)) table.add(cells_of(*finding));
  table.print();
  print("\n" + legend(comparison, one_line(comparison.counter)));
  print(headline(comparison));
}

}  // namespace

void VerdictOptions::add_to(Command& command) {
  command.option("--threshold", threshold, "PERCENT", "the least change that counts (5%)");
  command.option("--format", format, "FORMAT", "text, markdown, json or junit (text)");
  command.option("--counter", counter, "NAME",
                 "judge this counter, such as bytes_per_second, and not the time");
  command.option("--better", better, "WHICH",
                 "higher or lower, for a counter that is no plain rate or cost");
  command.flag("--allow-known-failures", allow_known_failures,
               "pass a benchmark that fails in the base too");
  command.flag("--allow-missing", allow_missing,
               "pass a benchmark that has vanished, or is now skipped");
  command.flag("--fail-on-missing", fail_on_missing, "fail for such a benchmark (the default)");
  command.flag("--allow-other-device", allow_other_device,
               "give a verdict though the devices or hosts differ");
  command.flag("--allow-changed-output", allow_changed_output,
               "pass a kernel whose output differs from the base's");
}

void VerdictOptions::check() const {
  compare_options();
  chosen_format(*this);
  if (allow_missing && fail_on_missing) reject("give one of --allow-missing and --fail-on-missing");
  if (counter && trimmed(*counter).empty()) reject("--counter: it needs a counter's name");
  if (better && counter_name().empty()) reject("--better needs a --counter other than real_time");
}

CompareOptions VerdictOptions::compare_options() const {
  CompareOptions options{parse_threshold(threshold), allow_known_failures, allow_missing,
                         allow_other_device, allow_changed_output};
  if (better) {
    const bool higher = parse_choice(*better, "--better", {"higher", "lower"}) == "higher";
    options.better = higher ? Better::kHigher : Better::kLower;
  }
  return options;
}

std::string VerdictOptions::counter_name() const {
  return counter == "real_time" ? "" : counter.value_or("");
}

int VerdictOptions::give(const RunComparison& comparison) const {
  const std::string form = chosen_format(*this);
  for (const std::string& warning : comparison.warnings) warn(one_line(warning));
  if (form == "text") print_comparison(comparison);
  if (form == "markdown") print_document(comparison_markdown(comparison));
  if (form == "json") print_document(comparison_json(comparison));
  if (form == "junit") print_document(comparison_junit(comparison));
  if (comparison.outcome == RunComparison::Outcome::kRegression) return kRegression;
  return comparison.outcome == RunComparison::Outcome::kPassed ? kDone : kNoAnswer;
}

}  // namespace lwstune::cli
