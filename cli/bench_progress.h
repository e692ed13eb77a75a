// What `bench` says while it runs, and when it has run.
#pragma once

#include <functional>

#include "boards/journal.h"
#include "cli/progress.h"

namespace lwstune::cli {

class BenchProgress final : public internal::BenchObserver {
 public:
  // It goes on from what `journal` has, and adds to it. `baseline` gets a turn for each process.
  explicit BenchProgress(const internal::Job& job, const internal::BenchJournal* journal = nullptr,
                         std::function<void(int)> baseline = {});

  void started(const internal::RunContext& context) override;
  void warn(const std::string& message) override;
  void timed(const internal::CaseTiming& timing) override;
  void before_process(int process) override;
  void after_process(int process) override;

  internal::BenchRecord record;

 private:
  const internal::Job& job_;
  const internal::BenchJournal* journal_;
  std::function<void(int)> baseline_;
  ProgressBar bar_;
  size_t done_ = 0;
  int process_ = -1;
};

void announce_further_process(const std::vector<std::string>& config_ids, int process);

// Names the failures, and returns the exit code.
int report_benchmarks(const std::vector<internal::CasePtr>& cases,
                      const internal::BenchRecord& record, bool with_table);

}  // namespace lwstune::cli
