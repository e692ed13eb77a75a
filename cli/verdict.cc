#include "cli/verdict.h"

#include <fmt/format.h>

#include "bench/compare/formats.h"
#include "cli/options.h"
#include "cli/output.h"

namespace lwstune::cli {
namespace {

using internal::RunComparison;

std::string chosen_format(const VerdictOptions& options) {
  return parse_choice(options.format.value_or("text"), "--format",
                      {"text", "markdown", "json", "junit"});
}

void print_comparison(const RunComparison& comparison) {
  Table table({"benchmark", ">base", ">new", ">ratio", ">interval", "verdict", "notes"});
  for (const internal::Finding* finding : ranked_findings(comparison))
    table.add(cells_of(*finding));
  table.print();
  print(fmt::format("\nRatios are new over base. Threshold {:g}%, drift between the runs {:.1f}%.",
                    100 * comparison.threshold, 100 * comparison.drift));
  print(headline(comparison));
}

}  // namespace

void VerdictOptions::add_to(Command& command) {
  command.option("--threshold", threshold, "PERCENT", "the least change that counts (5%)");
  command.option("--format", format, "FORMAT", "text, markdown, json or junit (text)");
}

void VerdictOptions::check() const {
  parse_threshold(threshold);
  chosen_format(*this);
}

int VerdictOptions::give(const internal::Results& base, const internal::Results& fresh) const {
  const RunComparison comparison = compare_results(base, fresh, parse_threshold(threshold));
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
