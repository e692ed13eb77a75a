#pragma once

#include "tuner/suite/tune_suite.h"

namespace lwstune::cli {

// What the closing table and the log say of a case's winner, or of why it has none.
std::string describe_outcome(const internal::CaseOutcome& outcome);
// As a percentage, which is 100 only for the whole.
std::string format_share(double share);

// With the time left. It is drawn only on a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(internal::Deadline budget = {});
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void draw(const std::string& config_id, double done, size_t total);
  void clear();

 private:
  bool terminal_;
  bool shown_ = false;
  internal::Deadline budget_;
  internal::Deadline next_draw_{0};
  internal::Stopwatch elapsed_;
};

// A line for each case, and the bar below them.
class TuneProgress final : public internal::TuneObserver {
 public:
  explicit TuneProgress(internal::Deadline budget) : bar_(budget) {}

  void started(const internal::RunContext& context) override;
  void progress(const std::string& config_id, double done, size_t total) override;
  void warn(const std::string& message) override;
  void case_ended(const internal::CaseOutcome& outcome) override;

 private:
  ProgressBar bar_;
  size_t ended_ = 0;
  size_t total_ = 0;
};

}  // namespace lwstune::cli
