// Processes that compile programs side by side. Threads would not do: drivers compile under a lock.
#pragma once

#include <deque>
#include <memory>

#include "base/cores.h"
#include "workloads/devices.h"
#include "workloads/worker/process.h"

namespace lwstune::internal {

class CompilerPool {
 public:
  // `jobs` is how many there are; 0 suits the machine and the device. If there are several they
  // start now, so that their drivers load while the caller does other work.
  CompilerPool(const Device& device, int jobs, std::function<bool()> stop);

  size_t size() const { return processes_.size(); }
  // That they stay on, and may use during a launch. Empty where there are none to spare.
  const Cores& spare_cores() const { return spare_; }

  // Gives each of the first compilers a program, and returns at once. All must be idle.
  void start(std::vector<ProgramSource> round);
  // Returns when all are idle.
  void wait();

  // Whether a compiler has tried it, and the outcome has not been taken.
  bool has_tried(const ProgramSource& program) const;
  // Empty if it has not been tried, or has failed. Its own build will then give the reason.
  std::string take_binary(const ProgramSource& program);

 private:
  struct Compiled {
    ProgramSource source;
    std::string binary;
  };

  void collect(size_t count, const std::function<void(size_t, const Json&)>& take);

  std::string selector_;
  std::function<bool()> stop_;
  std::vector<std::unique_ptr<WorkerProcess>> processes_;
  Cores spare_;
  bool starting_ = false;
  std::vector<ProgramSource> running_;  // one for each of the first processes
  std::deque<Compiled> compiled_;       // the oldest first
};

}  // namespace lwstune::internal
