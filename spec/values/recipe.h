// What an application needs in order to build and launch one candidate of its own kernel at one
// size, worked out beforehand.
#pragma once

#include <vector>

#include "spec/values/param_values.h"

namespace lwstune::internal::inline spec {

struct Recipe {
  struct Stage {
    std::string kernel;
    std::vector<size_t> global;      // padded, where the case allows that
    std::optional<LocalSize> local;  // empty: the kernel's required size, or the driver's choice

    bool operator==(const Stage&) const = default;
  };

  std::vector<std::string> sources;  // as the suite names them
  std::string options;               // all but the folders of headers
  std::vector<Stage> stages;
  // In elements, of each named argument whose count depends on the candidate.
  Params counts{};
  // What LaunchConfig::params gives an application for each name, float or flag.
  Params indices{};
  std::string config_id{};  // its sizes suit no other case
  bool is_derived = false;  // the case has variants or derived macros

  // Whether the case is one kernel, with no stages, variants or derived macros.
  bool is_plain(const LaunchConfig& winner) const {
    return !is_derived && stages.size() == 1 && stages.front().kernel == winner.variant;
  }
  // Whether an application cannot form the options from the winner's parameters and its sizes.
  bool needs_options(const LaunchConfig& winner) const {
    return !indices.empty() || !is_plain(winner);
  }
  bool operator==(const Recipe&) const = default;
};

}  // namespace lwstune::internal::inline spec
