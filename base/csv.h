#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline base {

constexpr int64_t kMaxCsvBytes = int64_t{64} << 20;
// Room for a landscape of a kernel with the most parameters that a suite allows.
constexpr size_t kMaxCsvColumns = 256;

struct CsvRow {
  size_t line;
  std::vector<std::string> cells;
};

// For tables of names and numbers, whose cells hold no line break. Drops empty rows, lines that
// begin with '#', empty cells at a row's end, and the spaces round a cell.
//
// It reads a row at a time, so that a bad file is refused before it has cost memory. The text must
// outlive it. A copy goes on from the same place.
class CsvReader {
 public:
  CsvReader(std::string_view text, char separator);

  std::optional<CsvRow> next();
  char separator() const { return separator_; }

 private:
  std::string_view rest_;
  char line_end_;
  char separator_;
  size_t line_ = 0;
};

}  // namespace lwstune::internal::inline base
