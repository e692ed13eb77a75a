// What a database has of one family, on a device or on those that are like it.
#pragma once

#include <set>

#include "lwstune/lookup.h"
#include "runtime/database/lookup_tables.h"

namespace lwstune::internal::inline runtime {

// It points into the Database.
struct FamilyOnDevice {
  struct Tuned {
    const Winner* winner;
    bool driver_changed;
  };
  DeviceId device;                                           // under the driver that tuned it last
  std::map<std::string_view, Tuned, std::less<>> winners{};  // by config_id
  // Theirs, but for those that another has replaced. Cases of one name may differ in their options.
  std::set<const Json*> forms{};
  const StoredSelector* selector = nullptr;
};

struct FamilyHolders {
  enum class Kind { kThisDevice, kSimilarDevices, kUnrelatedDevice };
  Kind kind = Kind::kThisDevice;
  std::vector<FamilyOnDevice> devices{};  // the most alike first
};

// All the forms and sources of a family. Fails if there is none.
std::vector<const Json*> families_named(const Database& database, std::string_view name);

// This device if it has one of `forms`, or else the few most like it that have, or else any one.
FamilyHolders holders_of(const Database& database, const DeviceId& device,
                         const std::set<const Json*>& forms);

// Offers `take` the winner at these sizes, and then each choice of the selector that is legal
// there, the best first, until it returns true.
using TakeCandidate = std::function<bool(const Json& family, const LaunchConfig& candidate)>;
bool offer_candidates(const FamilyOnDevice& holder, const std::string& config_id,
                      const TakeCandidate& take);

}  // namespace lwstune::internal::inline runtime
