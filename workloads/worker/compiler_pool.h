// Processes that compile programs from a queue, side by side. Threads would not do: drivers compile
// under a lock, and a thread cannot be paused or given up.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "base/cores.h"
#include "workloads/devices.h"
#include "workloads/worker/remote.h"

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
    return compilers_.size() + (others_ != nullptr ? std::max<size_t>(1, others_count_) : 0);
  }
  // The cores that they are pinned to, and may use during a launch. Empty where none can be spared.
  const Cores& spare_cores() const { return spare_; }
  bool has_idle_compiler() const;
  bool is_starting() const;

  // Does nothing for a program that is queued, running or compiled already.
  void add(const ProgramSource& program);
  // For a program that is about to be added, in case another machine gets it.
  void offer_timing(const ProgramSource& program, TimingRequest request);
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
  void dispatch_elsewhere();
  bool collect_from_others();
  void take_back(size_t place);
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
  OtherCompilers* others_;
  size_t others_count_ = 0;
  std::vector<std::pair<ProgramSource, Stopwatch>> elsewhere_;  // the oldest first
  std::vector<ProgramSource> only_here_;
  std::map<ProgramSource, TimingRequest> timings_;
  double longest_seconds_ = 0;  // of any build so far
  bool keeps_binaries_ = false;
  Stopwatch age_;
  std::optional<Stopwatch> pause_;
  double paused_seconds_ = 0;
  Deadline next_memory_check_{0};
};

}  // namespace lwstune::internal::inline workloads
