// A comparison for other programs to show. Names and messages from files stay text in each.
#pragma once

#include "analysis/compare/compare.h"

namespace lwstune::internal::inline analysis {

std::string comparison_markdown(const RunComparison& comparison);
std::string comparison_json(const RunComparison& comparison);
std::string comparison_junit(const RunComparison& comparison);

// These are also the parts of the text for a terminal.

// "Regression: 1 slower, 12 same".
std::string headline(const RunComparison& comparison);
// What needs attention first. Leaves out `default` and `copy` where they have not moved.
std::vector<const Finding*> ranked_findings(const RunComparison& comparison);
// What the ratios mean. `counter` is the counter's name, as the format must have it.
std::string legend(const RunComparison& comparison, const std::string& counter);
// Name, base, new, ratio, interval, verdict and notes.
std::vector<std::string> cells_of(const Finding& finding);

}  // namespace lwstune::internal::inline analysis
