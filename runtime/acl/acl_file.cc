#include "runtime/acl/acl_file.h"

#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "runtime/database/entry.h"

namespace lwstune::internal {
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

}  // namespace

ImportReport import_acl_file(Json& document, std::string_view text, const std::string& name) {
  CsvReader reader = in_context(name, [&] { return CsvReader(text, ";\t,"); });
  const auto next_row = [&] { return in_context(name, [&] { return reader.next(); }); };
  std::optional<CsvRow> next = next_row();
  const std::string header = next ? header_of(*next) : "";
  if (!header.empty()) next = next_row();
  if (!next) reject("{}: it has no rows", name);

  Json& imported = document["imported"];
  int64_t position = 0;
  for (const Json& row : imported) position = std::max(position, position_of(row));
  ImportReport report;
  for (; next; next = next_row()) {
    const CsvRow& row = *next;
    const std::string where = fmt::format("{}: line {}", name, row.line);
    Json parsed = in_context(where, [&] { return parse_row(row, header); });
    const std::string key(row.cells[0]);
    if (imported.contains(key)) {
      report.warnings.push_back(fmt::format("{}: {} came earlier as {}, which counts", where, key,
                                            acl_values(imported[key])));
      continue;
    }
    parsed["row"] = ++position;
    imported[key] = std::move(parsed);
    ++report.added;
  }
  return report;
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

}  // namespace lwstune::internal
