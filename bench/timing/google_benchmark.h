// Google Benchmark's flags, aggregates and formats. Its own loop would keep a benchmark's
// repetitions in one process, so the times are taken first and then played back through it.
#pragma once

#include "bench/timing/results_json.h"

namespace lwstune::internal::inline bench {

class GoogleBenchmark {
 public:
  // Hands the library its --benchmark_* flags. Fails on one that it does not know. Make only one.
  explicit GoogleBenchmark(const std::vector<std::string>& flags);

  // What --benchmark_out names, or empty. The caller writes it.
  const std::string& out_file() const { return out_file_; }
  bool displays_table() const { return display_format_ == "console"; }
  bool writes_json() const { return file_format_ == "json"; }

  // Takes out the cases that --benchmark_filter does not want. `processes` is the user's choice, or
  // 0 for `usual_processes` or as many as there are repetitions. Returns nothing after
  // --benchmark_list_tests has printed the names.
  std::optional<BenchPlan> plan(std::vector<CasePtr>& cases, int processes, int usual_processes);

  struct Output {
    std::string display;
    std::string file;
  };
  Output play_back(const std::vector<CasePtr>& cases, const BenchPlan& plan,
                   const BenchRecord& record) const;

 private:
  std::string out_file_;
  std::string display_format_ = "console";
  std::string file_format_ = "json";
  // Device time is steadier than the host's, so far less than the library's default will do.
  double min_time_ = 0.02;
  double warm_up_ = 0;
  RowForm form_ = RowForm::kMedian;
};

}  // namespace lwstune::internal::inline bench
