#include "base/csv.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal {

std::vector<CsvRow> parse_csv(std::string_view text, std::string_view separators) {
  if (text.find('\0') != std::string_view::npos) reject("not text in UTF-8: it holds NUL bytes");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines =
      split(text, text.find('\n') == std::string_view::npos ? "\r" : "\n");
  for (std::string_view& line : lines) {
    if (trimmed(line).starts_with('#')) line = "";
  }
  const auto in_use = [&](char separator) {
    return std::ranges::any_of(lines, [&](std::string_view line) {
      return line.find(separator) != std::string_view::npos;
    });
  };
  while (separators.size() > 1 && !in_use(separators.front())) separators.remove_prefix(1);

  std::vector<CsvRow> rows;
  for (size_t i = 0; i < lines.size(); ++i) {
    CsvRow row{i + 1, {}};
    for (std::string_view cell : split(lines[i], separators.substr(0, 1))) {
      cell = trimmed(cell);
      if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
        cell = trimmed(cell.substr(1, cell.size() - 2));
      }
      row.cells.emplace_back(cell);
    }
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace lwstune::internal
