// How alike two cases are, judged from their config_ids alone.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

// Equality without a call into the C library: an exact hit compares five short texts.
inline bool same(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  uint64_t difference = 0;
  if (a.size() < sizeof difference) {
    for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
    return difference == 0;
  }
  const auto word = [](std::string_view text, size_t at) {
    uint64_t bits = 0;
    std::memcpy(&bits, text.data() + at, sizeof bits);
    return bits;
  };
  const size_t last = a.size() - sizeof difference;
  for (size_t at = 0; at < last; at += sizeof difference) difference |= word(a, at) ^ word(b, at);
  return (difference | (word(a, last) ^ word(b, last))) == 0;
}

// The same device, under any driver.
inline bool same_hardware(const DeviceId& a, const DeviceId& b) {
  return a.compute_units == b.compute_units && same(a.name, b.name) && same(a.backend, b.backend) &&
         same(a.vendor, b.vendor);
}

class CaseProfile {
 public:
  explicit CaseProfile(std::string_view config_id);

  // Empty unless the ids differ only in their numbers, or in types of the same size, and the cases
  // are near enough in size for a winner to carry over.
  std::optional<double> distance_to(std::string_view config_id) const;

 private:
  std::string family_;
  std::vector<double> logs_;
  std::vector<int> alignments_;
};

}  // namespace lwstune::internal
