// A case is one tuning problem, with one config_id. Each kind of case is a type that answers these
// questions in its own way, so nothing else needs to know which kind it has.
#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "runtime/database/search.h"
#include "workloads/case_parts.h"
#include "workloads/listed_space.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// Of one launch, as the suite states it. 0 where it does not.
struct Work {
  double flops = 0;
  double bytes = 0;
};

class Case {
 public:
  virtual ~Case() = default;

  // For another process, where case_from_json() makes the case again.
  virtual Json to_json() const = 0;

  // A stored entry is for this work only if it has the same source hash and case hash.
  virtual std::string source_hash(const std::string& backend) const = 0;
  virtual bool runs_on(const std::string& backend) const = 0;
  // Whether another case's winner may stand in for this one's.
  virtual bool is_worth_borrowing(const LaunchConfig& config) const = 0;

  // Each is null where the case has no such part.
  virtual const CaseFiles* files() const { return nullptr; }
  virtual const LaunchRules* rules() const { return nullptr; }
  virtual const KnownPrograms* known_programs() const { return nullptr; }

  // Fails for a mistake that only the device's compiler finds, in the default or in any candidate,
  // and warns of likely ones. It launches nothing. Only a case with rules() can have any.
  // kCovers builds nothing: it fails if the ends of the covered ranges do not fit the device.
  enum class Scope { kDefault, kAllCandidates, kCovers };
  virtual void validate(Target& /*target*/, Scope /*scope*/) const {}
  // Builds each variant's default, finds all the mistakes that validate() does, and counts the
  // candidates. Fails with kOutOfMemory for a case that this device must skip.
  virtual Space::Size check(Target& target) const = 0;
  // Fails with kOutOfMemory for a case that does not fit the device, and with kWrongOutput for one
  // that has no reliable reference.
  virtual std::unique_ptr<Workload> open(Target& target) const = 0;
  // Whether a candidate gives the outputs of an earlier version of this case, which is open.
  virtual Trial check_against(Workload& /*earlier*/, Target& /*target*/,
                              const LaunchConfig& /*config*/) const {
    return {};
  }
  // The same case with another candidate as its default, since this one's could not run for the
  // reason `why`. Null where there is none to try.
  virtual CasePtr with_next_default(const std::string& /*why*/) const { return nullptr; }
  // Its workload's space, in another process.
  virtual SpacePtr space_from_json(const Json& value) const {
    return std::make_shared<ListedSpace>(value);
  }

  std::string config_id;
  std::string origin;       // for messages: the file, and the case's place in it
  std::string name;         // of its family; empty for an op
  Params sizes;             // within that family
  std::string case_hash;    // of all but the source; empty for an op
  std::string family_hash;  // the same for every size of one kernel in a suite
  CaseForm form;
  bool is_function = false;  // in C or C++, so it needs the host's compiler
  bool has_cold_data = false;
  // Its case hash leaves out the data, so a stored winner may have been found on other.
  bool has_sample_data = false;
  Work work;
  double weight = 1;  // among its family's sizes
  SpeedBound speed_bound = SpeedBound::kNone;
};

inline const Covers* covers_of(const Case& one) {
  return one.rules() != nullptr ? one.rules()->covers() : nullptr;
}

// Whether a selector of that origin and family was made for this case as it is, at `present`.
bool is_selector_for(const Case& one, Origin present, const Origin& origin,
                     const std::string& family);

// Deals the cases out in turn. The sizes of a family stay together where `is_whole` says so.
std::vector<std::vector<CasePtr>> deal_cases(const std::vector<CasePtr>& cases, size_t hands,
                                             const std::function<bool(const Case&)>& is_whole);

inline std::vector<std::string> paths_of(const Case& one) {
  return one.files() != nullptr ? one.files()->paths() : std::vector<std::string>();
}

}  // namespace lwstune::internal::inline workloads
