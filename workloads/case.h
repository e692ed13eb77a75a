// A case is one tuning problem, with one config_id. Each kind of case is a type that answers these
// questions in its own way, so nothing else needs to know which kind it has.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "spec/values/launch_geometry.h"
#include "spec/values/recipe.h"
#include "workloads/initial_design.h"
#include "workloads/listed_space.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

class Case;
class Target;
using CasePtr = std::shared_ptr<const Case>;

// Of one launch, as the suite states it. 0 where it does not.
struct Work {
  double flops = 0;
  double bytes = 0;
};

class Case {
 public:
  Case(std::string config_id, std::string origin)
      : config_id(std::move(config_id)), origin(std::move(origin)) {}
  virtual ~Case() = default;

  // For another process, where case_from_json() makes the case again.
  virtual Json to_json() const = 0;

  // A stored entry is for this work only if it has the same two. See Entry.
  virtual std::string source_hash(const std::string& backend) const = 0;
  virtual std::string case_hash() const = 0;
  // The same for every size of one kernel in a suite.
  virtual std::string family_hash() const { return config_id; }
  // Whether case_hash() leaves out the data, so that a stored winner may have been found on other.
  virtual bool has_sample_data() const { return false; }
  // Whether another case's winner may stand in for this one's.
  virtual bool is_worth_borrowing(const LaunchConfig& config) const = 0;
  virtual bool runs_on(const std::string& backend) const = 0;

  virtual Work work() const { return {}; }
  // As its workload's.
  virtual SpeedBound speed_bound() const { return SpeedBound::kNone; }
  // A candidate's parameters, and its name, as a person knows them. Any candidate has both.
  virtual ParamValues values_of(const LaunchConfig& config) const {
    return {config.params.begin(), config.params.end()};
  }
  std::string label(const LaunchConfig& config) const {
    return label_of(config, values_of(config));
  }
  // For a legal candidate that an application launches itself.
  virtual std::optional<Recipe> recipe_of(const LaunchConfig& /*config*/,
                                          const DeviceLimits& /*limits*/) const {
    return std::nullopt;
  }

  // The sources and data that it names, and the folders that its paths lead through.
  virtual std::vector<std::string> files() const { return {}; }
  virtual std::vector<std::string> folders() const { return {}; }
  // The same case where `root` stands for "/".
  virtual CasePtr relocated(const std::string& root) const = 0;

  // Whether it can have mistakes that only the device's compiler finds.
  virtual bool needs_validation() const { return false; }
  // Fails for such a mistake in the default, or in any candidate, and warns of likely ones. It
  // launches nothing.
  enum class Scope { kDefault, kAllCandidates };
  virtual void validate(Target& /*target*/, Scope /*scope*/) const {}
  // Builds each variant's default, finds all the mistakes that validate() does, and counts the
  // candidates. Fails with kOutOfMemory for a case that this device must skip.
  virtual Space::Size check(Target& target) const { return open(target)->space()->size(); }
  // Fails with kOutOfMemory for a case that does not fit the device, and with kWrongOutput for one
  // that has no reliable reference.
  virtual std::unique_ptr<Workload> open(Target& target) const = 0;
  // The same case with another candidate as its default, since this one's could not run for the
  // reason `why`. Null where there is none to try.
  virtual CasePtr with_next_default(const std::string& /*why*/) const { return nullptr; }

  // Its workload's space, in another process.
  virtual SpacePtr space_from_json(const Json& value) const {
    return std::make_shared<ListedSpace>(value);
  }

  // The OpenCL programs that its search begins with, where those are known before it is opened.
  virtual std::optional<ProgramSource> default_program(const DeviceLimits& /*limits*/) const {
    return std::nullopt;
  }
  virtual std::vector<ProgramSource> first_programs(const DeviceLimits& /*limits*/,
                                                    const SearchStart& /*start*/,
                                                    size_t /*most*/) const {
    return {};
  }

  std::string config_id;
  std::string origin;  // for messages: the file, and the case's place in it
};

}  // namespace lwstune::internal::inline workloads
