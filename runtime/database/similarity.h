// How alike two cases are, judged from their sizes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal::inline runtime {

// The same device, under any driver.
inline bool same_hardware(const DeviceId& a, const DeviceId& b) {
  return a.compute_units == b.compute_units && a.name == b.name && a.backend == b.backend &&
         a.vendor == b.vendor;
}

// The larger, the more alike. 0 for devices that have nothing in common.
int64_t likeness_of(const DeviceId& a, const DeviceId& b);

// For a case that is known only by the id that a caller has asked for, as an op's is.
class CaseProfile {
 public:
  explicit CaseProfile(std::string_view config_id);

  // Empty unless the ids differ only in their numbers, or in types of the same size, and the cases
  // are near enough in size for a winner to carry over.
  std::optional<double> distance_to(std::string_view config_id) const;

 private:
  std::string family_;
  std::vector<int64_t> sizes_;
};

// Between two sizes of a user's kernel: in doublings, summed over the names that both have.
double shape_distance(const Params& a, const Params& b);

}  // namespace lwstune::internal::inline runtime
