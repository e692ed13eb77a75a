#include "formats/landscape/landscape.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/landscape/index_columns.h"
#include "formats/landscape/search_columns.h"

namespace lwstune::internal::inline formats {
namespace {

// A space finds a variant by going through them all. A column with more is read as a parameter.
constexpr size_t kMaxVariants = 1000;

bool is_reserved_column(std::string_view name) {
  constexpr std::array kNames{"variant", "lws_x", "lws_y", "lws_z", "compile_ms", "time_ms"};
  return std::ranges::count(kNames, lowercase(name)) > 0;
}

// "Time (ms)" and "TIME MS" are time_ms. R saves "search:case" as "search.case".
std::string plain_name(std::string_view name) {
  std::string plain = lowercase(name);
  std::erase_if(plain, [](char c) { return c == '(' || c == ')'; });
  std::ranges::replace(plain, ' ', '_');
  if (plain.starts_with("search.")) plain[plain.find('.')] = ':';
  return plain;
}

// Beside time_ms, a time_us is a parameter.
std::optional<size_t> time_column(const std::vector<std::string>& names) {
  auto found = std::ranges::find(names, "time_ms");
  for (const char* name : {"time_ms", "time_us"}) {
    if (found == names.end()) found = std::ranges::find(names, name, plain_name);
  }
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

// In milliseconds.
std::optional<double> parse_time(std::string_view text, const std::string& column) {
  if (lowercase(text) == "failed") return std::nullopt;
  const double time =
      in_context(column, [&] { return parse_decimal(text); }) / (column == "time_ms" ? 1 : 1e3);
  if (!std::isfinite(time) || time <= 0) reject("a time of {} is not positive", text);
  return time;
}

double parse_build_time(std::string_view text) {
  if (text.empty() || lowercase(text) == "failed") return 0;
  const double time = in_context("compile_ms", [&] { return parse_decimal(text); });
  if (!std::isfinite(time) || time < 0) reject("compile_ms: {} is not a time", text);
  return time;
}

// 0.2.0 recorded a parameter under its bare name, even if one of its own columns had that name.
// Of those, "variant" came before the parameters and the rest after them.
void prefix_repeated_parameters(std::vector<std::string>& names) {
  if (names.front() != "variant" || names.back() != "time_ms") return;
  for (auto name = names.begin() + 1; name != names.end(); ++name) {
    const bool repeats = *name == "variant" || std::count(name + 1, names.end(), *name) > 0;
    if (repeats && is_reserved_column(*name)) name->insert(0, kParameterPrefix);
  }
}

// The format's own columns may be spelt loosely, unless another column has the exact name.
std::vector<std::string> column_names(const CsvRow& header) {
  std::vector<std::string> names = header.cells;
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    const std::string plain = plain_name(*name);
    if ((is_reserved_column(plain) || is_search_column(plain)) &&
        std::ranges::count(names, plain) == 0)
      *name = plain;
  }
  prefix_repeated_parameters(names);
  for (const std::string& name : names) {
    if (!name.empty() && std::ranges::count(names, name) > 1)
      reject("line {}: a column's name repeats: '{}'", header.line, name);
  }
  return names;
}

// The columns' names, and the rows below them. Whatever stands above, such as a title, is not data.
// The header decides the separator, since a title or a remark may hold any.
std::pair<std::vector<std::string>, CsvReader> find_table(std::string_view text) {
  for (const char separator : {';', '\t', ','}) {
    if (text.find(separator) == std::string_view::npos) continue;
    CsvReader reader(text, separator);
    while (const std::optional<CsvRow> row = reader.next()) {
      if (row->cells.size() >= 2 && time_column(row->cells)) return {column_names(*row), reader};
    }
  }
  reject("no header: it names the parameters and time_ms or time_us");
}

// Keeps none of the rows.
void check_row_limit(CsvReader reader) {
  for (size_t rows = 0; reader.next();) {
    if (++rows > kMaxLandscapeRows) reject("past the limit of {} rows", kMaxLandscapeRows);
  }
}

bool may_be_empty(std::string_view column) {
  return column == "compile_ms" || is_search_column(column);
}

// Where the comma is the decimal mark, "1.000" is a thousand. Where it is the separator, a
// spreadsheet may have written "1,000" for either.
void check_decimal_marks(const std::vector<CsvRow>& rows, std::initializer_list<size_t> columns,
                         char separator) {
  const auto find = [&](char mark, auto counts) -> std::pair<size_t, std::string_view> {
    for (const CsvRow& row : rows) {
      for (const size_t column : columns) {
        const std::string_view cell =
            column < row.cells.size() ? row.cells[column] : std::string_view();
        if (cell.find(mark) != std::string_view::npos && counts(cell)) return {row.line, cell};
      }
    }
    return {};
  };
  const auto any = [](std::string_view) { return true; };
  const auto is_fraction = [](std::string_view cell) {
    return cell[0] == '0' || cell.find(',') > 3 || cell.size() - cell.find(',') != 4;
  };
  const auto [comma_line, with_comma] = find(',', any);
  const auto [point_line, with_point] = find('.', any);
  if (with_comma.empty()) return;
  if (with_point.empty()) {
    if (separator != ',' || !find(',', is_fraction).second.empty()) return;
    reject(
        "line {}: the comma in {} may mark thousands; use a decimal point, and no mark for those",
        comma_line, with_comma);
  }
  reject("line {} has the time {} and line {} has {}; use one decimal mark, and none for thousands",
         comma_line, with_comma, point_line, with_point);
}

// Only a recording has escapes: elsewhere, "%20" is what it seems.
void unescape_names(Landscape& landscape) {
  for (LaunchConfig& config : landscape.candidates) config.variant = unescape_cell(config.variant);
  for (auto& [param, texts] : landscape.labels) {
    for (auto& [value, text] : texts) text = unescape_cell(text);
  }
}

Landscape from_text(std::string_view text, AllFailed all_failed) {
  auto table = find_table(text);
  const std::vector<std::string>& names = table.first;
  CsvReader& reader = table.second;
  check_row_limit(reader);
  const size_t times = time_column(names).value_or(0);
  const auto builds = static_cast<size_t>(std::ranges::find(names, "compile_ms") - names.begin());

  Landscape landscape;
  std::vector<CsvRow> rows;
  while (std::optional<CsvRow> row = reader.next()) {
    std::vector<std::string>& cells = row->cells;
    // The reader drops the empty cells at a row's end.
    while (cells.size() < names.size() && may_be_empty(names[cells.size()])) cells.emplace_back();
    in_context(fmt::format("line {}", row->line), [&] {
      if (cells.size() < names.size()) reject("no value for '{}'", names[cells.size()]);
      if (cells.size() > names.size())
        reject("{} values for {} columns", cells.size(), names.size());
      // R's word for an empty cell.
      for (size_t column = 0; column < names.size(); ++column) {
        if (cells[column] == "NA" && may_be_empty(names[column])) cells[column] = "";
      }
      landscape.times_ms.push_back(parse_time(cells[times], names[times]));
      if (builds < cells.size()) landscape.builds_ms.push_back(parse_build_time(cells[builds]));
      for (size_t column = 0; column < names.size(); ++column) {
        if (is_search_column(names[column]))
          read_search_cell(names[column], cells[column], landscape);
      }
    });
    rows.push_back(*std::move(row));
  }
  check_decimal_marks(rows, {times, builds}, reader.separator());
  const auto failed = std::ranges::count(landscape.times_ms, std::optional<double>());
  if (rows.empty() || (failed == std::ssize(rows) && all_failed == AllFailed::kRefuse))
    reject("no row has a time");
  landscape.candidates.resize(rows.size());
  std::vector<size_t> columns;
  for (size_t column = 0; column < names.size(); ++column) {
    if (column != times && !may_be_empty(names[column])) columns.push_back(column);
  }
  for (const size_t column : without_index_columns(columns, names, rows))
    read_column(rows, column, names[column], landscape);
  if (std::ranges::any_of(names, is_search_column)) unescape_names(landscape);
  return landscape;
}

}  // namespace

double parse_decimal(std::string_view cell) {
  std::string text(cell);
  if (text.find('.') == std::string::npos) std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

std::optional<double> number_in(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

void read_column(const std::vector<CsvRow>& rows, size_t column, const std::string& name,
                 Landscape& landscape) {
  using Value = std::pair<double, std::string_view>;
  const auto value_of = [&](const CsvRow& row) {
    const std::optional<double> number = number_in(row.cells[column]);
    return number ? Value{*number, ""} : Value{0.5, row.cells[column]};
  };
  std::map<Value, int64_t> codes;
  for (const CsvRow& row : rows) codes[value_of(row)];
  const bool whole = std::ranges::all_of(codes, [](const auto& code) {
    return code.first.first == std::trunc(code.first.first) && std::abs(code.first.first) < 1e15;
  });
  int64_t next = 0;
  for (auto& [value, code] : codes) code = whole ? static_cast<int64_t>(value.first) : next++;

  const std::string parameter = name == "variant" ? kParameterPrefix + name : name;
  for (size_t i = 0; i < rows.size(); ++i) {
    LaunchConfig& config = landscape.candidates[i];
    if (name == "variant" && codes.size() <= kMaxVariants) {
      config.variant = rows[i].cells[column];
    } else {
      const int64_t code = config.params[parameter] = codes[value_of(rows[i])];
      if (!whole) landscape.labels[parameter].try_emplace(code, rows[i].cells[column]);
    }
  }
}

Landscape parse_landscape(std::string_view text, const std::string& name, AllFailed all_failed) {
  return in_context(name, [&] { return from_text(text, all_failed); });
}

std::string format_landscape(const Landscape& landscape) {
  std::set<std::string> params;
  bool has_lws = false;
  for (const LaunchConfig& config : landscape.candidates) {
    for (const auto& [name, value] : config.params) params.insert(name);
    has_lws = has_lws || config.lws;
  }
  std::string text = "variant,";
  for (const std::string& name : params)
    text += (is_reserved_column(name) ? kParameterPrefix : "") + name + ",";
  if (has_lws) text += "lws_x,lws_y,lws_z,";
  const std::vector<std::string> of_search = search_columns_of(landscape);
  for (const std::string& name : of_search) text += name + ",";
  text += landscape.builds_ms.empty() ? "time_ms\n" : "compile_ms,time_ms\n";

  for (size_t i = 0; i < landscape.candidates.size(); ++i) {
    const LaunchConfig& config = landscape.candidates[i];
    text += escape_cell(config.variant) + ",";
    for (const std::string& name : params) {
      const auto value = config.params.find(name);
      text +=
          value == config.params.end() ? "0" : escape_cell(landscape.text_of(name, value->second));
      text += ",";
    }
    const auto [x, y, z] = config.lws.value_or(LocalSize{});
    if (has_lws) text += fmt::format("{},{},{},", x, y, z);
    for (const std::string& name : of_search) text += search_cell(landscape, name, i) + ",";
    if (!landscape.builds_ms.empty()) text += fmt::format("{:.1f},", landscape.builds_ms[i]);
    const std::optional<double>& time = landscape.times_ms[i];
    text += time ? fmt::format("{:.6g}\n", *time) : "failed\n";
  }
  return text;
}

}  // namespace lwstune::internal::inline formats
