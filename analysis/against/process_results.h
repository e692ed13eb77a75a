#pragma once

#include "analysis/results/results.h"
#include "bench/timing/record.h"

namespace lwstune::internal::inline analysis {

// What parse_results() would give for a file of one process of a run, which is not written.
Results results_of_process(const std::vector<CasePtr>& cases, const BenchPlan& plan,
                           const BenchRecord& record, int process, const std::string& counter);

}  // namespace lwstune::internal::inline analysis
