// Takes the times of a benchmark run. Each process is a fresh worker that goes through all cases,
// so a case's repetitions lie far apart in time and show the noise that two runs would.
#pragma once

#include <optional>
#include <set>

#include "bench/role.h"
#include "bench/turn_order.h"
#include "lwstune/lookup.h"
#include "tuner/suite/run_context.h"

namespace lwstune::internal::inline bench {

struct BenchPlan {
  int repetitions = 1;
  int processes = 1;    // repetition r is taken in process r % processes
  double min_time = 0;  // of device time, for one benchmark in one repetition
  double warm_up = 0;   // likewise, and not counted
  bool cold = false;
  std::set<std::string> wanted;  // by benchmark_name()
  std::set<std::string> done;    // by repetition_key()
  int earlier_processes = 0;     // of a run that this one adds to
};

// The cases as they were at another commit, to take turns with today's.
struct PastVersion {
  std::vector<CasePtr> cases;
  std::string database;  // may be empty
  std::string working_folder;
};

std::string benchmark_name(const std::string& config_id, Role role);
std::string repetition_key(const std::string& config_id, int repetition);

// The `source` of a copy that was left out, since it does not fit beside its case.
inline constexpr std::string_view kNoRoomForCopy = "no room";

struct RoleTiming {
  double ns = 0;  // of one launch; 0 where it failed or was not wanted
  int64_t launches = 0;
  std::string launch{};
  std::string source{};
  std::string failure{};
};

// One repetition of one case.
struct CaseTiming {
  std::string config_id;
  int repetition = 0;
  int process = 0;
  std::array<RoleTiming, kRoles.size()> roles{};
  bool bad_output = false;
  bool too_large = false;  // or it needs what the device lacks; either way it is skipped
  bool host_clock = false;
  bool throttled = false;
  double temperature = 0;  // 0 where it is not known
  std::string host{};
  std::string output_hash{};  // see BaselineReview

  const RoleTiming& of(Role role) const { return roles[static_cast<size_t>(role)]; }
};

class BenchObserver : public RunObserver {
 public:
  virtual void timed(const CaseTiming& timing) = 0;
  virtual void past_timed(const CaseTiming& /*timing*/) {}
  virtual void output_changed(const std::string& /*config_id*/, const std::string& /*how*/) {}
  // Round each process, when none of this run's is alive.
  virtual void before_process(int /*process*/) {}
  virtual void after_process(int /*process*/) {}
};

// With `past`, each process times a case's two versions one after the other, and the first also
// compares their outputs.
void time_cases(const std::vector<CasePtr>& cases, const Database& database, const BenchPlan& plan,
                const WorkerOptions& worker, Host& host, BenchObserver& observer,
                const std::optional<PastVersion>& past = {});

}  // namespace lwstune::internal::inline bench
