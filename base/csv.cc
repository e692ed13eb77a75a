#include "base/csv.h"

#include <csv.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline base {
namespace {

// Keeps one cell past the limit at most.
std::vector<std::string> cells_in(std::string_view line, char separator) {
  struct Cells {
    std::vector<std::string> kept;
    size_t seen = 0;
  } cells;
  const auto add = [](void* text, size_t size, void* to) {
    auto& [kept, seen] = *static_cast<Cells*>(to);
    const std::string_view cell = trimmed({static_cast<const char*>(text), size});
    ++seen;
    if (cell.empty()) return;
    kept.resize(std::min(seen, kMaxCsvColumns + 1));
    kept.back() = cell;
  };
  csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, line.size() + 1);
  const size_t parsed = csv_parse(&parser, line.data(), line.size(), add, nullptr, &cells);
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  if (parsed < line.size()) throw std::bad_alloc();
  return std::move(cells.kept);
}

}  // namespace

CsvReader::CsvReader(std::string_view text, char separator)
    : rest_(text),
      line_end_(text.find('\n') == std::string_view::npos ? '\r' : '\n'),
      separator_(separator) {}

std::optional<CsvRow> CsvReader::next() {
  while (!rest_.empty()) {
    // A line at a time, so that a stray quote in a title or a remark hides no row.
    const std::string_view line = take_until(rest_, line_end_);
    ++line_;
    if (trimmed(line).starts_with('#')) continue;
    CsvRow row{line_, cells_in(line, separator_)};
    if (row.cells.size() > kMaxCsvColumns)
      reject("line {}: past the limit of {} columns", line_, kMaxCsvColumns);
    if (!row.cells.empty()) return row;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal::inline base
