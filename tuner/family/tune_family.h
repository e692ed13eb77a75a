// One search for all the sizes of a kernel, where a build serves every size. A build takes seconds
// and a launch microseconds, so the search chooses builds, and times each at all sizes.
//
// Every size first gets a checked answer. Then the sizes are visited in turn, for a rough time of
// each new build, while more are compiled. At last each size races its best builds, as a search of
// one size would. Only one size is open at a time.
#pragma once

#include "tuner/case/tune_case.h"
#include "tuner/family/family_model.h"

namespace lwstune::internal::inline tuner {

class FamilyWorkload {
 public:
  virtual ~FamilyWorkload() = default;

  // The last one is closed, but all builds stay.
  virtual Workload& open(size_t member) = 0;
  virtual CaseOptions options_for(size_t member) = 0;

  // How many can compile beside the launches. With 0, compile() waits for its build.
  virtual size_t compilers() const = 0;
  // `config` is a candidate of the open member.
  virtual void compile(const LaunchConfig& config) = 0;
  // The setting of one that has ended, or ends by the deadline.
  virtual std::optional<FinishedBuild> next_compiled(const Deadline& deadline) = 0;
  // Frees the build of a candidate of the open member.
  virtual void release(const LaunchConfig& config) = 0;

  // Searches the member among these builds, and stores its winner.
  virtual void settle(size_t member, const SharedBuilds& builds, const Deadline& deadline) = 0;
  // Between visits, with the share that is done.
  virtual void on_step(double /*done*/) {}
};

struct FamilyOptions {
  Mode mode = Mode::kNormal;
  uint64_t seed = 0;
  Deadline deadline{};  // without one, the search ends when more builds gain nothing
};

// The members' searches are kept up to date throughout.
void tune_family(FamilyWorkload& workload, const FamilyOptions& options,
                 std::vector<FamilyMember>& members);

}  // namespace lwstune::internal::inline tuner
