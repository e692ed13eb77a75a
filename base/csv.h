#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace lwstune::internal {

constexpr int64_t kMaxCsvBytes = int64_t{64} << 20;
// Room for a landscape of a kernel with the most parameters that a suite allows.
constexpr size_t kMaxCsvColumns = 256;

struct CsvRow {
  size_t line;
  std::vector<std::string_view> cells;
};

// For tables of names and numbers, whose cells hold no separator or line break. Drops
// empty rows, lines that begin with '#', empty cells at a row's end, and the spaces and
// quotes round a cell. The separator is the first of `separators` that the text has.
//
// It reads a row at a time, so that a bad file is refused before it has cost memory. The text must
// outlive the rows. A copy goes on from the same place.
class CsvReader {
 public:
  CsvReader(std::string_view text, std::string_view separators);

  std::optional<CsvRow> next();

 private:
  // Empty for a comment.
  std::string_view take_line(std::string_view& text) const;

  std::string_view rest_;
  char line_end_;
  char separator_ = ',';
  size_t line_ = 0;
};

}  // namespace lwstune::internal
