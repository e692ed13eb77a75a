// Google Benchmark's files do not say whether more of a counter is better or worse.
#pragma once

#include "analysis/compare/compare.h"

namespace lwstune::internal::inline analysis {

// From the counter's name, or else from how it varies with the time. Fails where neither tells.
Better infer_better(const Results& base, const Results& fresh);

// Fails, listing those that they have, unless one of the two has the counter that it was read for.
void require_counter(const Results& base, const Results& fresh);

}  // namespace lwstune::internal::inline analysis
