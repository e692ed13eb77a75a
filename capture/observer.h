// Runs a program with lwstune's library in it, and gathers what the library saw.
#pragma once

#include "base/error.h"
#include "capture/answers.h"
#include "capture/binary_cache.h"
#include "capture/journal/records.h"
#include "capture/route.h"
#include "capture/signal_relay.h"

namespace lwstune::internal::inline capture {

struct SeenSite {
  Site site;
  uint64_t launches = 0;
  uint64_t hits = 0;
  uint64_t refusals = 0;
  uint32_t hit_values = 0;
  std::string reason_to_keep{};  // its own local size, though another was tuned

  uint64_t timed = 0;
  double weight = 0;
  double weighted_ns = 0;
  std::vector<double> sample_ns{};

  bool is_wanted = true;
  SiteFacts facts{};
  CapturedLaunch captured{};  // the best one, or else the last failure

  double total_ns() const {
    return timed == 0 ? 0 : weighted_ns / weight * static_cast<double>(launches);
  }
};

// Of a whole run, besides its launches.
struct ProgramCosts {
  double wall_ns = 0;
  uint64_t builds = 0;
  double build_ns = 0;
  uint64_t transfers = 0;
  uint64_t transfer_bytes = 0;
  double transfer_ns = 0;
};

struct Observation {
  ExitStatus status;
  ProgramCosts costs;
  std::vector<SeenSite> sites;  // that were launched, in the order of their first launches
  std::map<uint64_t, ProgramText> programs;
  // Why some of the program's launches may be missing.
  std::vector<std::string> gaps;
  std::string why_no_launch;  // where there are no sites

  bool has_failed() const { return status.as_shell_code() != 0; }
  // Such as "the program was ended by signal 9 (Killed)".
  std::string failure() const;
};

class Observer {
 public:
  Observer(std::vector<std::string> command, Via via, const Warn& warn);

  // The program has this process's input and output. Fails only if it cannot be started.
  Observation run(Orders orders, const SiteFilter& is_wanted = {});

  int signals_seen() const { return relay_.signals_seen(); }

 private:
  std::vector<std::string> command_;
  Route route_;
  BinaryCache cache_;
  SignalRelay relay_;
};

// "1920x1080", or "auto" for a local size that is left to the driver.
std::string extent_text(const Extent& extent, uint64_t axes);

}  // namespace lwstune::internal::inline capture
