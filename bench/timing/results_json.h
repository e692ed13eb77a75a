#pragma once

#include "bench/timing/record.h"

namespace lwstune::internal {

// Adds to Google Benchmark's JSON what a comparison needs, and makes it strict. With `expand`, each
// of its rows stands for all of a benchmark's repetitions, and becomes a row for each.
std::string complete_results(const std::string& text, const BenchRecord& record, bool expand);

// The commit of the git checkout that the working folder is in, else this program's own.
std::string current_commit();

}  // namespace lwstune::internal
