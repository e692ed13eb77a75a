// What an application needs in order to build and launch one candidate of its own kernel. A
// LaunchConfig holds only integers, and one local size.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal::inline spec {

// As the suite lists it.
using ParamValue = std::variant<int64_t, double, bool, std::string>;
using ParamValues = std::map<std::string, ParamValue>;

// "16", "0.5", "true" or "float4".
std::string value_text(const ParamValue& value);
// As to_string(), with `values` in place of the parameters: "scale T=float4 lws=64".
std::string label_of(const LaunchConfig& config, const ParamValues& values);

// Whether each parameter that a kernel sees is its value, and none a place in a list.
bool are_values(const Params& params, const ParamValues& values);

struct Recipe {
  struct Stage {
    std::string kernel;
    std::vector<size_t> global;      // padded, where the case allows that
    std::optional<LocalSize> local;  // empty: the kernel's required size, or the driver's choice

    bool operator==(const Stage&) const = default;
  };

  ParamValues values;
  std::vector<std::string> sources;  // as the suite names them
  std::string options;               // all but the folders of headers
  std::vector<Stage> stages;
  // In elements, of each named argument whose count depends on the candidate.
  std::map<std::string, int64_t> counts{};
  std::string config_id{};  // set when it is stored: its sizes suit no other case
  // The case has variants or derived macros, so its parameters do not say how to build the winner.
  bool is_derived = false;

  // Whether the case is one kernel, with no stages, variants or derived macros.
  bool is_plain(const LaunchConfig& winner) const {
    return !is_derived && stages.size() == 1 && stages.front().kernel == winner.variant;
  }
  bool operator==(const Recipe&) const = default;
};

}  // namespace lwstune::internal::inline spec
