#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal {

constexpr int64_t kMaxCsvBytes = int64_t{64} << 20;

struct CsvRow {
  size_t line;
  std::vector<std::string> cells;
};

// For tables of names and numbers, whose cells hold no separator or line break. Drops a byte-order
// mark, empty rows, lines that begin with '#', empty cells at a row's end, and the spaces and
// quotes round a cell. The separator is the first of `separators` that the text has.
std::vector<CsvRow> parse_csv(std::string_view text, std::string_view separators);

}  // namespace lwstune::internal
