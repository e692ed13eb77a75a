// The time of every candidate of one case, as a CSV file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/csv.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal {

constexpr size_t kMaxLandscapeRows = 1000000;
// In front of a parameter that has the name of one of a recording's own columns.
constexpr const char* kParameterPrefix = "param:";

struct Landscape {
  std::vector<LaunchConfig> candidates;
  std::vector<std::optional<double>> times_ms;  // empty for a candidate that failed
  std::vector<double> builds_ms{};  // of each candidate's program; empty where they are not known
};

// Every column but time_ms and compile_ms becomes a parameter. Values that are not whole numbers
// are numbered in their sorted order, and a text column called "variant" is the variant. A failure
// begins with `name`.
Landscape parse_landscape(std::string_view text, const std::string& name);

// For readers of other formats. The first gives each candidate its cell of one column, as
// parse_landscape() does.
void read_column(const std::vector<CsvRow>& rows, size_t column, const std::string& name,
                 Landscape& landscape);
// Empty unless the whole text is a finite number.
std::optional<double> number_in(std::string_view text);

// The cells are all numbers: "variant" counts the variants from 0 in the order that they appear, a
// parameter that a variant lacks is 0, and so is a local size that the driver chose.
std::string format_landscape(const Landscape& landscape);

}  // namespace lwstune::internal
