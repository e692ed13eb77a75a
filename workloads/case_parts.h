// The jobs that only some kinds of case have.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/program_source.h"
#include "base/json.h"
#include "spec/kernel/size_draws.h"
#include "spec/values/launch_geometry.h"
#include "spec/values/recipe.h"
#include "workloads/initial_design.h"

namespace lwstune::internal::inline workloads {

class Case;
using CasePtr = std::shared_ptr<const Case>;

// What must go with a case to another machine.
class CaseFiles {
 public:
  virtual ~CaseFiles() = default;
  // Of the sources and data that it names.
  virtual std::vector<std::string> paths() const = 0;
  // Those that its paths lead through.
  virtual std::vector<std::string> folders() const = 0;
  // The same case where `root` stands for "/".
  virtual CasePtr relocated(const std::string& root) const = 0;
};

struct BuildSummary {
  std::string key;      // the same for the sizes of a family that a build serves alike
  double settings = 0;  // before any constraint
};

// One build of a function, in terms that a machine with the suite can follow without trusting who
// asks.
struct FunctionBuild {
  std::string family_hash;
  Params sizes;
  std::string variant;  // empty for the reference
  Params indices;
  int64_t compute_units = 1;

  Json to_json() const;
  static FunctionBuild from_json(const Json& value);
};

// For a kernel that an application builds and launches itself. None of these reads a file.
class LaunchRules {
 public:
  virtual ~LaunchRules() = default;
  // See describe_family().
  virtual Json family() const = 0;
  virtual BuildSummary builds(const DeviceLimits& limits) const = 0;
  // Empty for what is no candidate.
  virtual std::optional<Recipe> recipe_of(const LaunchConfig& config,
                                          const DeviceLimits& limits) const = 0;
  // A winner of any form of the case, with each parameter that is new at its default. Empty if the
  // case no longer allows it.
  virtual std::optional<LaunchConfig> as_candidate(const LaunchConfig& winner,
                                                   const DeviceLimits& limits) const = 0;
  // Puts values in place of their indices in the suite's lists.
  virtual void look_up_indices(std::vector<LaunchConfig>& configs,
                               const DeviceLimits& limits) const = 0;
  // Only for a function. This one does read its files.
  virtual ProgramSource program_for(const FunctionBuild& build) const = 0;

  // Null unless the family is to have a selector. The next two need it.
  virtual const Covers* covers() const = 0;
  // Of the sizes that its constraints allow.
  virtual SizeDraws draws(const DeviceLimits& limits, uint64_t seed) const = 0;
  // A hash of all that a selector is made for, given the family's hash.
  virtual std::string selector_hash(const std::string& of_family) const = 0;
  // The family's case at other sizes, to run but not to store. Null where it has no candidate.
  virtual CasePtr at(const Params& sizes, const DeviceLimits& limits) const = 0;
};

// The programs that a search begins with, where those are known before its case is opened.
class KnownPrograms {
 public:
  virtual ~KnownPrograms() = default;
  virtual ProgramSource default_program(const DeviceLimits& limits) const = 0;
  virtual std::vector<ProgramSource> first_programs(const DeviceLimits& limits,
                                                    const SearchStart& start,
                                                    size_t most) const = 0;
};

}  // namespace lwstune::internal::inline workloads
