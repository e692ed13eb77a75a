#include "base/csv.h"

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal {

CsvReader::CsvReader(std::string_view text, std::string_view separators)
    : rest_(text), line_end_(text.find('\n') == std::string_view::npos ? '\r' : '\n') {
  const auto in_use = [&](char separator) {
    if (rest_.find(separator) == std::string_view::npos) return false;
    for (std::string_view lines = rest_; !lines.empty();) {
      if (take_line(lines).find(separator) != std::string_view::npos) return true;
    }
    return false;
  };
  while (separators.size() > 1 && !in_use(separators.front())) separators.remove_prefix(1);
  separator_ = separators.front();
}

std::string_view CsvReader::take_line(std::string_view& text) const {
  const std::string_view line = take_until(text, line_end_);
  return trimmed(line).starts_with('#') ? "" : line;
}

std::optional<CsvRow> CsvReader::next() {
  while (!rest_.empty()) {
    CsvRow row{++line_, {}};
    std::string_view line = take_line(rest_);
    for (size_t column = 0; !line.empty(); ++column) {
      std::string_view cell = trimmed(take_until(line, separator_));
      if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
        cell = trimmed(cell.substr(1, cell.size() - 2));
      }
      if (cell.empty()) continue;
      if (column >= kMaxCsvColumns)
        reject("line {}: past the limit of {} columns", line_, kMaxCsvColumns);
      row.cells.resize(column);
      row.cells.push_back(cell);
    }
    if (!row.cells.empty()) return row;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal
