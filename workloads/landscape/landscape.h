// The time of every candidate of one case, as a CSV file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

struct Landscape {
  std::vector<LaunchConfig> candidates;
  std::vector<std::optional<double>> times_ms;  // empty for a candidate that failed
  std::vector<double> builds_ms{};  // of each candidate's program; empty where they are not known
};

// Every column but time_ms and compile_ms becomes a parameter. Values that are not whole numbers
// are numbered in their sorted order, and a text column called "variant" is the variant. A failure
// begins with `name`.
Landscape parse_landscape(std::string_view text, const std::string& name);

// The cells are all numbers: "variant" counts the variants from 0 in the order that they appear, a
// parameter that a variant lacks is 0, and so is a local size that the driver chose.
std::string format_landscape(const Landscape& landscape);

}  // namespace lwstune::internal
