#pragma once

#include <optional>
#include <string>

namespace lwstune::internal::inline analysis {

// Seconds since 1970. A date with no zone counts as UTC. Old releases of Google Benchmark wrote
// the locale's form, such as 08/01/25, which may have two readings; other forms have equal ones.
struct DateReadings {
  std::optional<double> month_first;
  std::optional<double> day_first;
};

DateReadings read_date(const std::string& text);

// With the month first, where both are possible.
std::optional<double> parse_date(const std::string& text);

}  // namespace lwstune::internal::inline analysis
