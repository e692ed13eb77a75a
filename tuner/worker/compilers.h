#pragma once

#include <deque>
#include <memory>

#include "kernels/opencl/program_cache.h"
#include "tuner/host/cores.h"
#include "tuner/worker/process.h"

namespace lwstune::internal {

// Processes that compile programs side by side. Threads would not do: drivers compile under a lock.
// None ever compiles on a core that is timing.
class Compilers {
 public:
  // Lists programs that will be needed later, the soonest first.
  using Forecast = std::function<std::vector<ProgramSource>()>;

  // `selector` names the device. The processes start when they are first needed. `spare` are cores
  // that they may use during a launch, or none. Those that a round would leave idle take programs
  // from `forecast`.
  Compilers(std::string selector, int count, Cores spare, Forecast forecast);

  size_t count() const { return processes_.size(); }
  bool has_spare_cores() const { return !spare_.empty(); }

  // Starts them now, so that their drivers load while the caller does other work.
  void wake();

  // Returns when all are idle again. A program that fails here is left out of the cache, and its
  // own build will give the reason.
  void precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources);

  // Starts a round on the spare cores, for a later precompile(), and keeps this thread off them.
  // Launches go on beside it until leave_case().
  void compile_beside_launches(const std::vector<ProgramSource>& sources);
  void leave_case();
  bool are_beside_launches() const { return beside_launches_; }

  // To be called before each launch, by the thread that launches.
  void make_way();
  // Waits until all are idle, and gives that thread all of its cores back.
  void settle();

 private:
  struct Compiled {
    ProgramSource source;
    std::string binary;  // empty if it failed, which is not worth finding out twice
  };

  std::vector<ProgramSource> round_for(const std::vector<ProgramSource>& sources) const;
  void dispatch(std::vector<ProgramSource> round);
  void collect(size_t count, const std::function<void(size_t, const Json&)>& take);

  std::string selector_;
  std::vector<std::unique_ptr<WorkerProcess>> processes_;
  Cores allowed_;
  Cores spare_;
  Forecast forecast_;
  bool waking_ = false;
  bool beside_launches_ = false;
  std::vector<ProgramSource> in_hand_;  // one for each of the first processes
  std::deque<Compiled> compiled_;       // the oldest first
};

}  // namespace lwstune::internal
