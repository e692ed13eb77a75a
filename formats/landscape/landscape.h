// A landscape as a CSV file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/csv.h"
#include "workloads/replay/landscape.h"

namespace lwstune::internal::inline formats {

constexpr size_t kMaxLandscapeRows = 1000000;
// In front of a parameter that has the name of one of a recording's own columns.
constexpr const char* kParameterPrefix = "param:";

// A search in which every candidate failed can be explained, but not replayed.
enum class AllFailed { kRefuse, kAccept };

// Every column but the time, compile_ms, an index and a recording's "search:" ones is a parameter.
// Values that are not whole numbers are numbered in their sorted order, and a text column called
// "variant" is the variant. A failure begins with `name`.
Landscape parse_landscape(std::string_view text, const std::string& name,
                          AllFailed all_failed = AllFailed::kRefuse);

// For readers of other formats. The first gives each candidate its cell of one column, as
// parse_landscape() does.
void read_column(const std::vector<CsvRow>& rows, size_t column, const std::string& name,
                 Landscape& landscape);
// Empty unless the whole text is a finite number.
std::optional<double> number_in(std::string_view text);
// With a decimal point or a decimal comma.
double parse_decimal(std::string_view cell);

// A parameter that a variant lacks is 0, and so is a local size that the driver chose.
std::string format_landscape(const Landscape& landscape);

}  // namespace lwstune::internal::inline formats
