// Runs cases as Google Benchmark benchmarks.
#pragma once

#include "bench/case_bench.h"

namespace lwstune::internal {

// Hands Google Benchmark its flags. Fails on one that it does not know.
void initialize_benchmarks(std::vector<std::string> flags);

struct BenchOutcome {
  std::string config_id;
  std::array<double, kRoles.size()> ns{};  // by Role; 0 where there is no time
  std::string tuned_config{};
  std::string source{};
  std::vector<std::string> failures{};
  bool bad_output = false;
  bool too_large = false;
  bool host_clock = false;
};

// Returns the outcomes of the cases that Google Benchmark's own filter left.
std::vector<BenchOutcome> run_benchmarks(const std::vector<Case>& cases, const Database& database,
                                         RemoteWorkload& workload);

}  // namespace lwstune::internal
