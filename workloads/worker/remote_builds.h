// The part of a CompilerPool's queue that other machines are building.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "base/stopwatch.h"
#include "workloads/worker/other_compilers.h"

namespace lwstune::internal::inline workloads {

class RemoteBuilds {
 public:
  // `others` may be null, and then nothing is ever taken from the queue.
  RemoteBuilds(OtherCompilers* others, std::deque<ProgramSource>& queue)
      : others_(others), queue_(queue) {}

  bool is_possible() const { return others_ != nullptr; }
  // As of the last recount() or collect().
  size_t compilers() const { return compilers_; }
  void recount() { compilers_ = others_->count(); }
  bool is_idle() const { return sent_.empty(); }
  bool is_building(const ProgramSource& program) const;
  // Whether all that is queued can still be sent.
  bool takes_everything() const { return taken_back_.empty() && compilers_ > 0; }

  void offer_timing(const ProgramSource& program, TimingRequest request);
  void withdraw_timing(const ProgramSource& program) { timings_.erase(program); }
  // Gives each free machine a program from the queue.
  void dispatch();
  // The builds that have ended. What a machine has failed to try goes back to the queue.
  std::vector<OtherCompilers::Answer> collect();
  // Puts back all builds if the machines have gone, and else those that seem to hang, for as long
  // as it `can_build_here`.
  void take_back_overdue(const std::function<bool()>& can_build_here);
  // For every build, wherever it ran.
  void note_finished(const ProgramSource& program, double seconds);

 private:
  using Sent = std::vector<std::pair<ProgramSource, Stopwatch>>;

  void take_back(Sent::iterator build);

  OtherCompilers* others_;
  std::deque<ProgramSource>& queue_;
  size_t compilers_ = 0;
  Sent sent_;                              // the oldest first
  std::vector<ProgramSource> taken_back_;  // and not sent again
  std::map<ProgramSource, TimingRequest> timings_;
  double longest_seconds_ = 0;
};

}  // namespace lwstune::internal::inline workloads
