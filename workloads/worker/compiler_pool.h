// Processes that compile programs from a queue, side by side. Threads would not do: drivers compile
// under a lock, and a thread cannot be paused or given up.
#pragma once

#include <deque>
#include <memory>

#include "base/cores.h"
#include "workloads/devices.h"
#include "workloads/worker/remote.h"
#include "workloads/worker/remote_builds.h"

namespace lwstune::internal::inline workloads {

class CompilerPool {
 public:
  struct Compiled {
    Trial trial{};
    std::string binary{};  // empty for a program that failed, or that no compiler could try
    double seconds = 0;
    TimingRequest timed{};
    double ratio_elsewhere = 0;
  };

  // If there are several compilers they start now, so that their drivers load during other work.
  CompilerPool(const Device& device, const WorkerOptions& options);
  ~CompilerPool();
  CompilerPool(const CompilerPool&) = delete;
  CompilerPool& operator=(const CompilerPool&) = delete;

  // With those of other machines. With 1 the worker had better compile, and no process is started
  // until one is needed.
  size_t size() const {
    return compilers_.size() +
           (remote_.is_possible() ? std::max<size_t>(1, remote_.compilers()) : 0);
  }
  // The cores that they are pinned to, and may use during a launch. Empty where none can be spared.
  const Cores& spare_cores() const { return spare_; }
  bool has_idle_compiler() const;
  bool is_starting() const;

  // Does nothing for a program that is queued, running or compiled already.
  void add(const ProgramSource& program);
  // For a program that is about to be added, in case another machine gets it.
  void offer_timing(const ProgramSource& program, TimingRequest request) {
    remote_.offer_timing(program, std::move(request));
  }
  // Empty until it has been compiled.
  std::optional<Compiled> take(const ProgramSource& program);
  // Whether all that is compiled stays, even once it has been taken.
  void keep_binaries(bool keeps);
  void forget(const ProgramSource& program);
  // Takes it off the queue. If it is running, it is ended unless it is done soon.
  void abandon(const ProgramSource& program);

  // Lets the compilers run. Returns when any has ended a build, or at the deadline.
  void run(const Deadline& deadline);
  // Returns when no compiler uses a core. They go on at the next run().
  void pause();

 private:
  struct Compiler {
    enum class State { kOff, kStarting, kIdle, kBusy, kBroken };
    State state = State::kOff;
    std::unique_ptr<WorkerProcess> process{};
    ProgramSource program{};
    double allowed_seconds = 0;
    double started = 0;      // by running_seconds()
    double paused_then = 0;  // paused_seconds_ at the start

    bool is_working() const { return state == State::kStarting || state == State::kBusy; }
  };

  double running_seconds() const { return age_.seconds() - paused_seconds_; }
  size_t count(Compiler::State state) const;
  void resume();
  void start(Compiler& compiler);
  void begin(Compiler& compiler, Compiler::State state, double allowed_seconds,
             const Json& request);
  void dispatch();
  bool collect_remote();
  bool collect(int milliseconds);
  void receive(Compiler& compiler);
  bool end_overdue();
  bool limit_memory();
  void finish(ProgramSource program, Compiled compiled);
  void end(Compiler& compiler, Trial why);

  std::string selector_;
  std::string functions_;  // JSON
  double timeout_;
  std::function<bool()> stop_;
  int64_t allowed_bytes_;
  std::vector<Compiler> compilers_;
  size_t most_running_;  // lowered when memory is short
  Cores spare_;
  std::deque<ProgramSource> queue_;
  std::deque<std::pair<ProgramSource, Compiled>> compiled_;  // the oldest first
  RemoteBuilds remote_;
  bool keeps_binaries_ = false;
  Stopwatch age_;
  std::optional<Stopwatch> pause_;
  double paused_seconds_ = 0;
  Deadline next_memory_check_{0};
};

}  // namespace lwstune::internal::inline workloads
