#include "workloads/landscape/landscape.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal {
namespace {

constexpr size_t kMaxColumns = 64;
constexpr size_t kMaxRows = 1000000;

double parse_decimal(std::string text) {
  // A comma can be in a cell only where the separator is another, as it is where commas are points.
  if (text.find('.') == std::string::npos) std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

std::optional<double> parse_time(const std::string& text) {
  if (lowercase(text) == "failed") return std::nullopt;
  const double time = parse_decimal(text);
  if (!std::isfinite(time) || time <= 0) reject("a time of {} is not positive", text);
  return time;
}

double parse_build_time(const std::string& text) {
  if (text.empty() || lowercase(text) == "failed") return 0;
  const double time = in_context("compile_ms", [&] { return parse_decimal(text); });
  if (!std::isfinite(time) || time < 0) reject("compile_ms: {} is not a time", text);
  return time;
}

std::optional<double> number_in(const std::string& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

void read_column(const std::vector<CsvRow>& rows, size_t column, Landscape& landscape) {
  using Value = std::pair<double, std::string>;
  const auto value_of = [&](const CsvRow& row) {
    const std::optional<double> number = number_in(row.cells[column]);
    return number ? Value{*number, ""} : Value{0.5, row.cells[column]};
  };
  std::map<Value, int64_t> codes;
  for (size_t i = 1; i < rows.size(); ++i) codes[value_of(rows[i])];
  const bool whole = std::ranges::all_of(codes, [](const auto& code) {
    return code.first.first == std::trunc(code.first.first) && std::abs(code.first.first) < 1e15;
  });
  int64_t next = 0;
  for (auto& [value, code] : codes) code = whole ? static_cast<int64_t>(value.first) : next++;

  const std::string& name = rows[0].cells[column];
  for (size_t i = 1; i < rows.size(); ++i) {
    LaunchConfig& config = landscape.candidates[i - 1];
    if (name == "variant") {
      config.variant = rows[i].cells[column];
    } else {
      config.params[name] = codes[value_of(rows[i])];
    }
  }
}

Landscape from_rows(std::vector<CsvRow> rows) {
  // Whatever stands above the header, such as a title, is not data.
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return row.cells.size() >= 2 && lowercase(row.cells.back()) == "time_ms";
  });
  if (header == rows.end()) reject("no header: it names the parameters, and then time_ms");
  rows.erase(rows.begin(), header);
  const std::vector<std::string>& names = rows[0].cells;
  if (names.size() > kMaxColumns || rows.size() > kMaxRows + 1) {
    reject("past the limit of {} columns and {} rows", kMaxColumns, kMaxRows);
  }
  if (std::set(names.begin(), names.end()).size() != names.size())
    reject("a column's name repeats");

  const auto builds =
      static_cast<size_t>(std::ranges::find(names, "compile_ms", lowercase) - names.begin());

  Landscape landscape{std::vector<LaunchConfig>(rows.size() - 1), {}};
  for (size_t i = 1; i < rows.size(); ++i) {
    in_context(fmt::format("line {}", rows[i].line), [&] {
      const std::vector<std::string>& cells = rows[i].cells;
      if (cells.size() != names.size())
        reject("{} values for {} columns", cells.size(), names.size());
      landscape.times_ms.push_back(parse_time(cells.back()));
      if (builds < cells.size()) landscape.builds_ms.push_back(parse_build_time(cells[builds]));
    });
  }
  for (size_t column = 0; column + 1 < names.size(); ++column) {
    if (column != builds) read_column(rows, column, landscape);
  }
  if (std::ranges::count(landscape.times_ms, std::optional<double>()) == std::ssize(rows) - 1) {
    reject("no row has a time");
  }
  return landscape;
}

}  // namespace

Landscape parse_landscape(std::string_view text, const std::string& name) {
  return in_context(name, [&] { return from_rows(parse_csv(text, ";\t,")); });
}

std::string format_landscape(const Landscape& landscape) {
  std::set<std::string> params;
  bool has_lws = false;
  for (const LaunchConfig& config : landscape.candidates) {
    for (const auto& [name, value] : config.params) params.insert(name);
    has_lws = has_lws || config.lws;
  }
  std::string text = "variant,";
  for (const std::string& name : params) text += name + ",";
  if (has_lws) text += "lws_x,lws_y,lws_z,";
  text += landscape.builds_ms.empty() ? "time_ms\n" : "compile_ms,time_ms\n";

  std::map<std::string, size_t> variants;
  for (size_t i = 0; i < landscape.candidates.size(); ++i) {
    const LaunchConfig& config = landscape.candidates[i];
    text += fmt::format("{},", variants.emplace(config.variant, variants.size()).first->second);
    for (const std::string& name : params) {
      text += fmt::format("{},", config.params.contains(name) ? config.params.at(name) : 0);
    }
    const auto [x, y, z] = config.lws.value_or(LocalSize{});
    if (has_lws) text += fmt::format("{},{},{},", x, y, z);
    if (!landscape.builds_ms.empty()) text += fmt::format("{:.1f},", landscape.builds_ms[i]);
    const std::optional<double>& time = landscape.times_ms[i];
    text += time ? fmt::format("{:.6g}\n", *time) : "failed\n";
  }
  return text;
}

}  // namespace lwstune::internal
