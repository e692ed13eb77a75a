#pragma once

#include "bench/timing/record.h"

namespace lwstune::internal::inline bench {

// The counters of a case that states its work.
inline constexpr const char* kFlopsCounter = "flops_per_second";
inline constexpr const char* kBytesCounter = "bytes_per_second";

enum class RowForm {
  kMedian,       // the library's one row for a benchmark stays one, with `process_ratios`
  kPerProcess,   // that row becomes one for each repetition
  kRepetitions,  // the library has written a row for each
};

// Adds to Google Benchmark's JSON what a comparison needs, and makes it strict.
std::string complete_results(const std::string& text, const std::vector<CasePtr>& cases,
                             const BenchRecord& record, RowForm form);

}  // namespace lwstune::internal::inline bench
