#pragma once

#include <memory>

#include "kernels/opencl/program_cache.h"
#include "tuner/worker/process.h"

namespace lwstune::internal {

// Processes that compile programs side by side. Threads would not do: drivers compile under a lock.
class Compilers {
 public:
  // `selector` names the device. The processes start when they are first needed.
  Compilers(std::string selector, int count) : selector_(std::move(selector)), processes_(count) {}

  // Starts them now, so that their drivers load while the caller does other work.
  void wake();
  // Waits until those that were woken are idle.
  void settle();

  // Returns when all are idle again, so that nothing compiles during a measurement. A program that
  // fails here is left out of the cache, and its own build will give the reason.
  void precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources);

 private:
  void collect(size_t count, const std::function<void(size_t, const Json&)>& take);

  std::string selector_;
  std::vector<std::unique_ptr<WorkerProcess>> processes_;
  bool waking_ = false;
};

}  // namespace lwstune::internal
