#pragma once

#include "tuner/tune_suite.h"

namespace lwstune::cli {

// What the closing table and the log say of a case's winner, or of why it has none.
std::string describe_outcome(const internal::CaseOutcome& outcome);

// A line for each case, and on a terminal a bar with the time left below them.
class TuneProgress final : public internal::TuneObserver {
 public:
  explicit TuneProgress(internal::Deadline budget);
  ~TuneProgress() override { clear_bar(); }
  TuneProgress(const TuneProgress&) = delete;
  TuneProgress& operator=(const TuneProgress&) = delete;

  void progress(const std::string& config_id, double done, size_t total) override;
  void warn(const std::string& message) override;
  void case_ended(const internal::CaseOutcome& outcome) override;

 private:
  void clear_bar();

  bool terminal_;
  bool bar_shown_ = false;
  internal::Deadline budget_;
  internal::Deadline next_draw_{0};
  internal::Stopwatch elapsed_;
  size_t ended_ = 0;
  size_t total_ = 0;
};

}  // namespace lwstune::cli
