// All that a benchmark run has measured.
#pragma once

#include "bench/timing/timing.h"

namespace lwstune::internal::inline bench {

// A case over all of its repetitions.
struct CaseSummary {
  std::string config_id;
  std::array<double, kRoles.size()> ns{};  // medians, by Role; 0 where there is no time
  std::string tuned_launch{};              // with where it came from
  std::vector<std::string> failures{};
  bool bad_output = false;
  bool too_large = false;
  bool host_clock = false;
  bool lacks_copy = false;
  size_t throttled = 0;  // repetitions
};

class BenchRecord {
 public:
  RunContext context;

  // A repetition that is there already is replaced.
  void add(const CaseTiming& timing);
  // In the order of their numbers.
  std::vector<const CaseTiming*> repetitions_of(const std::string& config_id) const;
  std::set<std::string> repetition_keys() const;

  // A benchmark that has failed once has failed. Empty if it never has.
  std::string failure(const std::string& config_id, Role role) const;
  CaseSummary summary(const std::string& config_id) const;

 private:
  std::map<std::string, std::map<int, CaseTiming>> timings_;
};

}  // namespace lwstune::internal::inline bench
