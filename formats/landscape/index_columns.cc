#include "formats/landscape/index_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/landscape/landscape.h"

namespace lwstune::internal::inline formats {
namespace {

// In a shorter table a parameter may well have another value in each row.
constexpr size_t kLongTableRows = 16;

// "Unnamed: 0.1" gives "unnamed", and "...1" gives "".
std::string letters_of(std::string_view name) {
  std::string letters = lowercase(name);
  std::erase_if(letters, [](char c) { return (c < 'a' || c > 'z') && (c & 0x80) == 0; });
  return letters;
}

// Or has the name that pandas or readr makes up for that.
bool is_nameless(std::string_view name) {
  return name.empty() || name.starts_with("...") || letters_of(name) == "unnamed";
}

// What pandas, R, Excel, Spark and people call an index. A parameter may be called so too.
bool has_index_name(std::string_view name) {
  constexpr std::array kNames{"",  "index", "idx", "level", "x",  "v",         "column",
                              "c", "row",   "id",  "no",    "nr", "rownumber", "rowname"};
  return std::ranges::count(kNames, letters_of(name)) > 0;
}

// Sorted. Empty unless each row has a whole number of its own.
std::vector<double> row_numbers(const std::vector<CsvRow>& rows, size_t column) {
  std::vector<double> numbers;
  for (const CsvRow& row : rows) {
    const std::optional<double> number = number_in(row.cells[column]);
    if (!number || *number != std::trunc(*number)) return {};
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  if (std::ranges::adjacent_find(numbers) != numbers.end()) return {};
  return numbers;
}

// Any two signs will do: its name, counting the rows from 0 or 1 in any order, and a long table.
bool looks_like_index(std::string_view name, const std::vector<double>& numbers) {
  if (numbers.empty()) return false;
  const bool counts = (numbers[0] == 0 || numbers[0] == 1) &&
                      numbers.back() - numbers[0] == static_cast<double>(numbers.size() - 1);
  const bool is_long = numbers.size() >= kLongTableRows;
  return has_index_name(name) ? counts || is_long || lowercase(name) == "index" : counts && is_long;
}

size_t distinct_rows(const std::vector<CsvRow>& rows, const std::vector<size_t>& columns) {
  std::set<std::string> seen;
  for (const CsvRow& row : rows) {
    std::string key;
    for (const size_t column : columns) key.append(row.cells[column]).push_back('\n');
    seen.insert(std::move(key));
  }
  return seen.size();
}

}  // namespace

std::vector<size_t> without_index_columns(const std::vector<size_t>& columns,
                                          const std::vector<std::string>& names,
                                          const std::vector<CsvRow>& rows) {
  // A recording has its parameters between these two, and no index there.
  const size_t variant = std::ranges::find(names, "variant") - names.begin();
  const size_t time = std::ranges::find(names, "time_ms") - names.begin();
  std::vector<size_t> suspects;
  std::vector<size_t> others;
  for (const size_t column : columns) {
    const bool is_recorded = column == variant || (variant < column && column < time);
    const bool is_suspect =
        is_nameless(names[column]) ||
        (!is_recorded && looks_like_index(names[column], row_numbers(rows, column)));
    (is_suspect ? suspects : others).push_back(column);
  }
  if (suspects.empty()) return columns;

  // An index tells apart only rows that were measured twice. A parameter at least doubles them.
  const size_t settings = distinct_rows(rows, others);
  const bool are_spare = 2 * settings > distinct_rows(rows, columns);
  // Then a suspect may be the parameter that this one is derived from.
  const bool one_tells_all = std::ranges::any_of(
      others, [&](size_t column) { return distinct_rows(rows, {column}) == rows.size(); });
  std::vector<size_t> kept = columns;
  for (const size_t column : suspects) {
    if (!is_nameless(names[column])) {
      if (are_spare && !others.empty() && !one_tells_all) std::erase(kept, column);
      continue;
    }
    std::vector<size_t> named = kept;
    std::erase_if(named, [&](size_t one) { return is_nameless(names[one]); });
    const bool is_needed = row_numbers(rows, column).empty() &&
                           2 * distinct_rows(rows, named) <= distinct_rows(rows, kept);
    if (named.empty() || is_needed) {
      reject(
          "column {} has no name, and the rows differ in little else; name it if it is a "
          "parameter, or else delete it",
          column + 1);
    }
    std::erase(kept, column);
  }
  return kept;
}

}  // namespace lwstune::internal::inline formats
