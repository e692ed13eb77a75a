// The baseline of `bench --against`: another build of lwstune, which takes turns with this one. It
// may be any release, so it is asked only through its command line.
#pragma once

#include "bench/results/results.h"
#include "bench/timing/timing.h"

namespace lwstune::internal {

class BaselineBinary {
 public:
  // `arguments` choose the cases, the device and the database. Fails unless `program` is an lwstune
  // that can do what `plan` and `host` ask.
  BaselineBinary(const std::string& program, std::vector<std::string> arguments,
                 const BenchPlan& plan, const HostOptions& host);

  // The counterpart of one of this build's processes.
  void run_process(int process);

  const Results& results() const { return results_; }

 private:
  void absorb(const Results& turn);

  std::vector<std::string> command_;
  const BenchPlan& plan_;
  Results results_;
  std::map<std::string, size_t> places_;
};

}  // namespace lwstune::internal
