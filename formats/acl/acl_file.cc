#include "formats/acl/acl_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <set>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "runtime/database/document.h"

namespace lwstune::internal::inline formats {
namespace {

// A key must survive a round trip, and must not be a formula to a spreadsheet.
void check_key(std::string_view key) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != ';' && c != '"'; };
  if (key.empty() || (std::isalnum(static_cast<unsigned char>(key[0])) == 0 && key[0] != '_') ||
      !std::ranges::all_of(key, plain)) {
    reject("'{}' is not a config_id", key);
  }
}

// "lws", "lws wbsm", or empty if the row is not a header.
std::string header_of(const CsvRow& row) {
  std::vector<std::string> words;
  for (const std::string_view cell : row.cells) {
    for (const std::string_view word : split(cell, " \t")) {
      if (!word.empty()) words.push_back(lowercase(word));
    }
  }
  const std::string header = join(words, " ");
  return header == "lws" || header == "lws wbsm" ? header : "";
}

Json parse_row(const CsvRow& row, const std::string& header) {
  const size_t wanted = header == "lws wbsm" ? 5 : 4;
  if (row.cells.size() != wanted) {
    reject("{} values, but a row is config_id;x;y;z{}", row.cells.size(),
           wanted == 5 ? ";wbsm" : " unless the first line is 'lws wbsm'");
  }
  check_key(row.cells[0]);
  Json parsed = {{"header", header}};
  for (size_t i = 1; i <= 3; ++i) {
    const int64_t size = parse_integer(row.cells[i]);
    if (size < 0) reject("a local size of {} is negative", size);
    parsed["lws"].push_back(size);
  }
  if (wanted == 5) parsed["wbsm"] = parse_integer(row.cells[4]);
  return parsed;
}

int64_t position_of(const Json& row) {
  const Json& position = member(row, "row");
  return position.is_number_integer() ? position.get<int32_t>() : 0;
}

struct AclRow {
  size_t line;
  std::string key;
  Json values;
};

char separator_in(std::string_view text) {
  for (const char separator : {';', '\t'}) {
    CsvReader reader(text, separator);
    while (const std::optional<CsvRow> row = reader.next()) {
      if (row->cells.size() > 1) return separator;
    }
  }
  return ',';
}

std::vector<AclRow> rows_in(std::string_view text, const std::string& name) {
  return in_context(name, [&] {
    CsvReader reader(text, separator_in(text));
    std::optional<CsvRow> row = reader.next();
    const std::string header = row ? header_of(*row) : "";
    if (!header.empty()) row = reader.next();
    std::vector<AclRow> rows;
    for (; row; row = reader.next()) {
      Json values =
          in_context(fmt::format("line {}", row->line), [&] { return parse_row(*row, header); });
      rows.push_back({row->line, row->cells[0], std::move(values)});
    }
    return rows;
  });
}

// An export gives 0 to a row without a wbsm.
bool have_same_values(const Json& a, const Json& b) {
  const auto wbsm = [](const Json& row) { return row.contains("wbsm") ? row["wbsm"] : Json(0); };
  return member(a, "lws") == member(b, "lws") && wbsm(a) == wbsm(b);
}

}  // namespace

ImportReport import_acl_file(Json& document, std::string_view text, const std::string& name) {
  std::vector<AclRow> rows = rows_in(text, name);
  if (rows.empty()) reject("{}: it has no rows", name);

  Json& imported = document["imported"];
  int64_t position = 0;
  int64_t now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  for (const Json& row : imported) {
    position = std::max(position, position_of(row));
    // This import is the later, though another machine's clock was ahead.
    now = std::max(now - 1, std::min(import_time(row), INT64_MAX - 1)) + 1;
  }
  ImportReport report;
  std::set<std::string> seen;
  for (AclRow& row : rows) {
    if (!seen.insert(row.key).second) {
      report.warnings.push_back(fmt::format("{}: line {}: {} came earlier as {}, which counts",
                                            name, row.line, row.key,
                                            acl_values(imported[row.key])));
      continue;
    }
    Json& stored = imported[row.key];
    report.changed += !stored.is_null() && !have_same_values(stored, row.values) ? 1 : 0;
    stored = std::move(row.values);
    stored["row"] = ++position;
    stored[kImportTime] = now;
  }
  report.rows = seen.size();
  return report;
}

bool is_acl_file(std::string_view text) {
  // The reader also takes remarks and other separators, which are a person's work.
  for (std::string_view rest = text; !rest.empty();) {
    if (trimmed(take_until(rest, '\n')).starts_with('#')) return false;
  }
  std::vector<AclRow> rows;
  return to_status([&] { rows = rows_in(text, ""); }).ok() &&
         (rows.empty() ? trimmed(text).starts_with("lws")
                       : text.find(';') != std::string_view::npos);
}

void check_rows_are_kept(const Json& document, std::string_view text, const std::string& name) {
  for (const AclRow& row : rows_in(text, name)) {
    const Json& stored = member(member(document, "imported"), row.key);
    if (have_same_values(stored, row.values)) continue;
    reject(
        "{}: line {}: {};{} would be overwritten, since the database {}; import this file first, "
        "or delete it, or name another",
        name, row.line, row.key, acl_values(row.values),
        stored.is_null() ? "lacks that row" : "has " + acl_values(stored));
  }
}

std::string acl_values(const Json& row) {
  std::vector<std::string> values;
  for (const Json& size : member(row, "lws")) values.push_back(compact_json(size));
  if (row.contains("wbsm")) values.push_back(compact_json(row["wbsm"]));
  return join(values, ";");
}

std::string export_acl_file(const Json& document) {
  const Json& imported = member(document, "imported");
  std::vector<std::pair<int64_t, std::string>> order;
  std::string header;
  for (const auto& item : imported.items()) {
    const Json& row = item.value();
    const Json& lws = member(row, "lws");
    check_key(item.key());
    const auto is_size = [](const Json& size) { return size.is_number_integer() && size >= 0; };
    if (!lws.is_array() || lws.size() != 3 || !std::all_of(lws.begin(), lws.end(), is_size) ||
        (row.contains("wbsm") && !row["wbsm"].is_number_integer())) {
      reject("the imported row '{}' is not well-formed", item.key());
    }
    order.emplace_back(position_of(row), item.key());
    if (row.contains("wbsm")) header = "lws wbsm";
    if (header.empty() && text_of(row, "header") == "lws") header = "lws";
  }
  std::ranges::sort(order);

  std::string text = header.empty() ? "" : header + "\n";
  for (const auto& [position, key] : order) {
    const bool needs_wbsm = header == "lws wbsm" && !imported[key].contains("wbsm");
    text += fmt::format("{};{}{}\n", key, acl_values(imported[key]), needs_wbsm ? ";0" : "");
  }
  return text;
}

}  // namespace lwstune::internal::inline formats
