// One case made ready for its three benchmarks.
#pragma once

#include <random>

#include "bench/timing/timing.h"
#include "tuner/measure/sampler.h"

namespace lwstune::internal::inline bench {

class CaseBench {
 public:
  // Opens the case in `workload`, and checks the outputs.
  CaseBench(const CasePtr& one, const Database& database, const BenchPlan& plan,
            RemoteWorkload& workload, const Warn& warn);

  // One repetition. The three take turns, so that whatever disturbs one disturbs all.
  void measure(CaseTiming& timing);
  // Those of `tuned` and `default` that have passed their checks, each once.
  std::vector<LaunchConfig> right_launches() const;

 private:
  struct Subject {
    LaunchConfig config;
    std::string source;  // for `tuned`, what kind of answer the lookup gave
    Trial trial;         // why it cannot be timed, if it cannot
    bool wanted = false;
    std::vector<double> batches;  // the time of one launch in each
    int64_t launches = 0;         // in all of those
    double total_ns = 0;
  };

  void choose(const CasePtr& one, const Database& database, const Warn& warn);
  // Runs `step`. If that finds the device's clock wrong, warms up and runs it by the host's.
  void with_good_clock(const std::function<void()>& step);
  void choose_copy(Sampler& sampler);
  bool is_cold() const { return plan_.cold || case_->has_cold_data; }
  void warm_up();
  void take_turns(double seconds);

  CasePtr case_;
  const BenchPlan& plan_;
  RemoteWorkload& workload_;
  std::array<Subject, kRoles.size()> subjects_;
  std::string output_hash_;
  Clock clock_ = Clock::kDevice;
  bool is_warm_ = false;
  int launches_ = 1;  // in a batch
  std::mt19937_64 random_;
};

}  // namespace lwstune::internal::inline bench
