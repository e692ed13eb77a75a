// A build of lwstune that takes turns with another, for `bench --against`. The baseline may be any
// release, so it is asked only through its command line.
#pragma once

#include "analysis/results/results.h"
#include "bench/timing/timing.h"

namespace lwstune::internal::inline analysis {

class BenchBinary {
 public:
  // `arguments` choose the device and the database, and `counter` is as for parse_results(). Fails
  // unless `program` is an lwstune that can do what `plan` and `host` ask.
  BenchBinary(const std::string& program, const std::vector<std::string>& arguments,
              const BenchPlan& plan, const HostOptions& host, std::string counter);

  // The counterpart of one of the plan's processes. `selection` is the arguments that choose cases.
  Results run_process(int process, const std::vector<std::string>& selection) const;

 private:
  std::vector<std::string> command_;
  const BenchPlan& plan_;
  std::string counter_;
};

// A value for --filter that matches just these cases, or the first of them if they are more than
// an argument can hold.
std::string filter_for(const std::vector<std::string>& config_ids);

}  // namespace lwstune::internal::inline analysis
