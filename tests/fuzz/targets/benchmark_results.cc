#include "analysis/results/results.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_benchmark_results(std::string_view input) {
  for (const char* counter : {"", "bytes_per_second"}) {
    const Results results = parse_results(std::string(input), "f", counter);
    results.device();
    for (const Benchmark& benchmark : results.benchmarks) benchmark.typical_ns();
  }
}

Seeds benchmark_results_seeds() {
  return {released_file("results/aggregates.json"), released_file("results/processes.json"),
          R"({"context": {"num_cpus": 2}, "benchmarks": [
{"name": "a/8", "iterations": 5, "real_time": 2, "time_unit": "us", "bytes_per_second": 1e9},
{"name": "a/8_mean", "real_time": 2}, {"name": "b", "error_occurred": true, "cpu_time": NaN}]})"};
}

const bool kHasBenchmarkResults =
    add_target(__FILE__, {fuzz_benchmark_results, benchmark_results_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
