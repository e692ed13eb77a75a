// The winner of a kernel of your own, with all that is needed to build and launch it. Only a
// Database makes one, and it lives as long as an Answer does. See Database::find_kernel().
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune {

class TunedKernel {
 public:
  TunedKernel(const TunedKernel&) = delete;
  TunedKernel& operator=(const TunedKernel&) = delete;

  // The first kernel's name, in a case without variants.
  const std::string& variant() const;
  // As the suite names them. They are compiled as one program, in this order.
  const std::vector<std::string>& sources() const;
  // All but the folders of headers, which the application adds with -I.
  const std::string& build_options() const;
  // Such as "16", "0.5", "float4" or "true".
  const std::map<std::string, std::string>& params() const;
  // In elements, of each named scratch, local or summed argument whose count depends on the winner.
  const std::map<std::string, int64_t>& counts() const;

  // At least 1. Past the last stage, the three below are empty.
  size_t stage_count() const;
  const std::string& kernel_name(size_t stage) const;
  // Padded already, where the case allows that.
  const std::vector<size_t>& global_size(size_t stage) const;
  // Empty for the kernel's required size, or else the driver's choice.
  std::optional<LocalSize> local_size(size_t stage) const;

 protected:
  TunedKernel() = default;
  ~TunedKernel() = default;
};

}  // namespace lwstune
