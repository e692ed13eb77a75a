#pragma once

#include <optional>
#include <string>

namespace lwstune::internal {

// Seconds since 1970, from any of the forms that Google Benchmark has written. A date with no zone
// counts as UTC.
std::optional<double> parse_date(const std::string& text);

}  // namespace lwstune::internal
