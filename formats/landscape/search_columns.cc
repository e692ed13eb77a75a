#include "formats/landscape/search_columns.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"

namespace lwstune::internal::inline formats {
namespace {

constexpr std::string_view kSeconds = "search:seconds";
constexpr std::string_view kReason = "search:reason";

template <class Value>
using CaseColumn = std::pair<std::string_view, Value RecordedCase::*>;

constexpr std::array<CaseColumn<std::string>, 3> kCaseTexts{
    {{"search:case", &RecordedCase::config_id},
     {"search:hash", &RecordedCase::hash},
     {"search:device", &RecordedCase::device}}};
constexpr std::array<CaseColumn<double>, 4> kCaseAmounts{
    {{"search:compute_units", &RecordedCase::compute_units},
     {"search:candidates", &RecordedCase::candidates},
     {"search:flops", &RecordedCase::flops},
     {"search:bytes", &RecordedCase::bytes}}};

double parse_amount(std::string_view column, std::string_view cell) {
  const double amount = in_context(std::string(column), [&] { return parse_decimal(cell); });
  if (!(amount >= 0 && amount < INFINITY)) reject("{}: {} is not 0 or more", column, cell);
  return amount;
}

}  // namespace

bool is_search_column(std::string_view name) { return name.starts_with("search:"); }

std::vector<std::string> search_columns_of(const Landscape& landscape) {
  std::vector<std::string> names;
  for (const auto& [name, text] : kCaseTexts) {
    if (!(landscape.about.*text).empty()) names.emplace_back(name);
  }
  for (const auto& [name, amount] : kCaseAmounts) {
    if (landscape.about.*amount > 0) names.emplace_back(name);
  }
  if (!std::ranges::all_of(landscape.reasons, &std::string::empty)) names.emplace_back(kReason);
  if (!landscape.seconds.empty()) names.emplace_back(kSeconds);
  return names;
}

std::string search_cell(const Landscape& landscape, std::string_view column, size_t row) {
  if (column == kSeconds) return fmt::format("{:.3f}", landscape.seconds[row]);
  if (column == kReason) return escape_cell(landscape.reasons[row]);
  if (row > 0) return "";
  for (const auto& [name, text] : kCaseTexts) {
    if (column == name) return escape_cell(landscape.about.*text);
  }
  const auto amount = std::ranges::find(kCaseAmounts, column, &CaseColumn<double>::first)->second;
  return fmt::format("{}", landscape.about.*amount);
}

void read_search_cell(std::string_view column, std::string_view cell, Landscape& landscape) {
  if (column == kReason) landscape.reasons.push_back(unescape_cell(cell));
  if (column == kSeconds) {
    // A row that was added by hand counts as tried with the one before.
    const double before = landscape.seconds.empty() ? 0 : landscape.seconds.back();
    landscape.seconds.push_back(cell.empty() ? before : parse_amount(column, cell));
  }
  if (cell.empty()) return;
  for (const auto& [name, text] : kCaseTexts) {
    if (column == name) landscape.about.*text = unescape_cell(cell);
  }
  for (const auto& [name, amount] : kCaseAmounts) {
    if (column == name) landscape.about.*amount = parse_amount(column, cell);
  }
}

std::string escape_cell(std::string_view text) {
  if (number_in(text)) return std::string(text);
  std::string cell;
  for (const char c : text) {
    const std::string_view special = cell.empty() ? ",;\"%=+-@# " : ",;\"%";
    if (static_cast<unsigned char>(c) < ' ' || special.find(c) != std::string_view::npos) {
      cell += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      cell += c;
    }
  }
  return cell;
}

std::string unescape_cell(std::string_view cell) {
  std::string text;
  for (size_t i = 0; i < cell.size(); ++i) {
    const char* digits = cell.data() + i + 1;
    unsigned char code = 0;
    const bool is_escape = cell[i] == '%' && i + 2 < cell.size() &&
                           std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    text += is_escape ? static_cast<char>(code) : cell[i];
    i += is_escape ? 2 : 0;
  }
  return text;
}

}  // namespace lwstune::internal::inline formats
