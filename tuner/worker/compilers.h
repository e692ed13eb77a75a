#pragma once

#include <map>
#include <memory>

#include "kernels/opencl/program_cache.h"
#include "tuner/host/cores.h"
#include "tuner/worker/process.h"

namespace lwstune::internal {

// Processes that compile programs side by side. Threads would not do: drivers compile under a lock.
// None ever compiles on a core that is timing.
class Compilers {
 public:
  // `selector` names the device. The processes start when they are first needed. `spare` are cores
  // that they may use during a launch, or none.
  Compilers(std::string selector, int count, Cores spare);

  // Starts them now, so that their drivers load while the caller does other work.
  void wake();

  // Returns when all are idle again. A program that fails here is left out of the cache, and its
  // own build will give the reason.
  void precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources);

  // How many programs can be compiled beside launches.
  size_t room_ahead() const { return spare_.empty() ? 0 : processes_.size(); }
  // They are compiled from the next launch on, and kept for precompile().
  void compile_ahead(std::vector<ProgramSource> sources) { ahead_ = std::move(sources); }

  // To be called before each launch, by the thread that launches.
  void make_way();
  // Waits until all are idle, and gives that thread all of its cores back.
  void settle();

 private:
  void dispatch(std::vector<ProgramSource> sources);
  void collect(size_t count, const std::function<void(size_t, const Json&)>& take);

  std::string selector_;
  std::vector<std::unique_ptr<WorkerProcess>> processes_;
  Cores allowed_;
  Cores spare_;
  bool waking_ = false;
  bool beside_launches_ = false;
  std::vector<ProgramSource> ahead_;
  std::vector<ProgramSource> in_hand_;  // one for each of the first processes
  std::map<ProgramSource, std::string> binaries_;
};

}  // namespace lwstune::internal
