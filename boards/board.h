// Runs jobs on another machine. Each result is stored here as it arrives, so a dropped link or a
// reboot loses only the current case.
#pragma once

#include "boards/job.h"
#include "boards/link.h"
#include "boards/ssh.h"

namespace lwstune::internal::inline boards {

struct BoardOptions {
  std::string host;
  std::string ssh_config;
  std::string bundle;
};

// Failures name the host. One of the link or of the board is kDeviceError.
class Board {
 public:
  // Sends the bundle, if the board lacks it, and says so.
  Board(const BoardOptions& options, const std::function<void(const std::string&)>& say);

  RunContext identify(const RunOptions& options);
  // As tune_suite() and time_cases().
  std::vector<CaseOutcome> tune(const Job& job, TuneObserver& observer, Relay* relay = nullptr);
  void bench(const Job& job, BenchObserver& observer);
  // Compiles, and may time, what the relay brings, until the job is stopped.
  void help(const Job& job, TuneObserver& observer, Relay& relay);

 private:
  using Listener = std::function<void(const std::string& event, const Json& value)>;

  // Returns what the "done" event holds. Throws Stopped.
  Json run(const Job& job, RunObserver& observer, const Listener& listen, Relay* relay = nullptr);
  RunContext as_seen_from_here(RunContext context, const Job& job) const;
  bool may_miss_driver(const Job& job) const;

  std::string host_;
  Ssh ssh_;
  Bundle bundle_;
  bool has_32_bit_userland_ = false;
};

}  // namespace lwstune::internal::inline boards
